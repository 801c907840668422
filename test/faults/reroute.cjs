// Preloaded into each app. It routes the app's server connections through the fault proxy.
const { Socket } = require('node:net');

const { id, proxyPort, serverPorts } = JSON.parse(process.env.OLH_TEST_REROUTE);
const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  // net.connect() passes its arguments on as one array.
  const [options, listener] = Array.isArray(args[0]) ? args[0] : args;
  const port = Number(options.port);
  if (!serverPorts.includes(port)) return connect.apply(this, args);
  connect.call(this, { ...options, port: proxyPort }, listener ?? undefined);
  this.write(`${id} ${port}\n`);
  return this;
};
