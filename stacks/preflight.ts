import { spawnSync } from 'node:child_process';
import { isContainerName } from '../topology/names';
import { runDocker } from './docker-engine';

/** The fraction of the summed memory limits that the engine must have. Under light load, the containers use 0.2. */
const MIN_MEMORY_FRACTION = 0.25;
const MIB = 2 ** 20;

/** Prints each `host:port` argument that is in use. It runs in a child process, because `listen` is asynchronous. */
const PRINT_BUSY_ADDRESSES = `
  for (const address of process.argv.slice(1)) {
    const [host, port] = address.split(':');
    const server = require('node:net').createServer();
    server.on('error', ({ code }) => code === 'EADDRINUSE' && console.log(address));
    server.listen(Number(port), host, () => server.close());
  }`;

export interface PublishedPort {
  readonly host: string;
  readonly port: number;
  readonly containerName: string;
}

export interface DeploymentRequirements {
  /** The sum of the containers' memory limits. */
  readonly memoryLimitMb: number;
  readonly ports: readonly PublishedPort[];
  /** Whether the engine publishes ports on this machine. */
  readonly isEngineLocal: boolean;
}

/** Returns an error message for each deployment prerequisite that this machine does not meet. */
export function findMissingPrerequisites({ memoryLimitMb, ports, isEngineLocal }: DeploymentRequirements): string[] {
  const info = runDocker('info', '--format={{.MemTotal}}');
  // Without an engine, some versions of the command succeed and print 0.
  const engineMemoryMb = 'output' in info ? Number(info.output) / MIB : 0;
  if (!engineMemoryMb) {
    const cause = 'failure' in info ? ` (${info.failure.split('\n')[0] ?? ''})` : '';
    return [
      `No Docker engine responds${cause}. Install and start Docker, or select an engine with docker context use or DOCKER_HOST.`,
    ];
  }

  const problems: string[] = [];
  const requiredMb = Math.ceil(memoryLimitMb * MIN_MEMORY_FRACTION);
  if (engineMemoryMb < requiredMb) {
    problems.push(
      `The Docker engine has ${Math.floor(engineMemoryMb)} MB of memory, and this deployment needs ${requiredMb} MB. ` +
        'Give it more (in Docker Desktop: Settings, Resources), or leave YARN out with nodeManagerCount: 0 on HdfsCluster.',
    );
  }
  const busyPorts = findBusyPorts(ports, isEngineLocal);
  if (busyPorts.length > 0) {
    const list = busyPorts.map(({ port, containerName }) => `${port} (for ${containerName})`).join(', ');
    problems.push(
      `These ports are in use: ${list}. Stop the program there (npm start uses the same ports; lsof -i :PORT names it), ` +
        'or set other ports in the props.',
    );
  }
  return problems;
}

/** Excludes ports that the platform's own containers publish, because the deploy keeps or replaces those containers. */
function findBusyPorts(ports: readonly PublishedPort[], isEngineLocal: boolean): PublishedPort[] {
  const listing = runDocker('ps', '--format={{.Names}} {{.Ports}}');
  const boundPorts = parsePublishedPorts('output' in listing ? listing.output : '');
  const findOwner = (port: PublishedPort): string | undefined =>
    boundPorts.find((other) => isSameAddress(port, other))?.containerName;

  const toAddress = ({ host, port }: PublishedPort): string => `${host}:${port}`;
  const unownedPorts = isEngineLocal ? ports.filter((port) => findOwner(port) === undefined) : [];
  const probe = spawnSync(process.execPath, ['-e', PRINT_BUSY_ADDRESSES, ...unownedPorts.map(toAddress)], {
    encoding: 'utf8',
  });
  const busyAddresses = probe.stdout.split('\n');
  return ports.filter((port) => {
    const owner = findOwner(port);
    return owner === undefined ? busyAddresses.includes(toAddress(port)) : !isContainerName(owner);
  });
}

const isSameAddress = (a: PublishedPort, b: PublishedPort): boolean =>
  a.port === b.port && (a.host === b.host || [a.host, b.host].includes('0.0.0.0'));

/**
 * @param listing One line per container: its name and ports, as `docker ps` prints them. Only IPv4 TCP ports are
 * parsed.
 */
export function parsePublishedPorts(listing: string): PublishedPort[] {
  const ports: PublishedPort[] = [];
  for (const line of listing.split('\n')) {
    const [containerName = ''] = line.split(' ');
    for (const [, host = '', first, last = first] of line.matchAll(/ ([\d.]+):(\d+)(?:-(\d+))?->[\d-]+\/tcp/g)) {
      for (let port = Number(first); port <= Number(last); port++) ports.push({ host, port, containerName });
    }
  }
  return ports;
}
