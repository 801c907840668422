import { MIN_NODE_VERSION } from '../topology/versions';

// This module is imported first, because on an older Node other modules fail to load with errors that omit the cause.
if (process.versions.node.localeCompare(MIN_NODE_VERSION, 'en', { numeric: true }) < 0) {
  console.error(
    `olh: Node ${MIN_NODE_VERSION} or later is required; found ${process.versions.node} at ${process.execPath}.`,
  );
  process.exit(1);
}
