import { basename, join } from 'node:path';
import type { DeploymentTarget, Endpoint, Host, ServerSoftware } from '../topology/deployment-target';

const LOOPBACK_ADDRESS = '127.0.0.1';

export interface LocalTargetOptions {
  readonly dataDirectory: string;
  readonly distDirectory: string;
  readonly javaExecutable: string;
  readonly jarDirectories: Readonly<Record<ServerSoftware, string>>;
  /** If set, ports are allocated consecutively from this one instead of using the defaults. */
  readonly portBase?: number;
}

export const getPidFilePath = (dataDirectory: string, id: string): string => join(dataDirectory, 'run', `${id}.pid`);

/** A target on which every host is this machine, so each host gets its own directory and unique ports. */
export function createLocalTarget({
  dataDirectory,
  distDirectory,
  javaExecutable,
  jarDirectories,
  portBase,
}: LocalTargetOptions): DeploymentTarget {
  const allocatedPorts = new Set<number>();

  function createEndpoint(containerPort: number, publishedPort?: number): Endpoint {
    let port = portBase ?? publishedPort ?? containerPort;
    while (allocatedPorts.has(port)) port++;
    allocatedPorts.add(port);
    return { address: LOOPBACK_ADDRESS, port, publishedPort: port };
  }

  return {
    kind: 'local',
    javaExecutable,
    nodeExecutable: process.execPath,
    createHost: (name): Host => ({
      name,
      address: LOOPBACK_ADDRESS,
      bindAddress: LOOPBACK_ADDRESS,
      configDirectory: join(dataDirectory, 'run', name),
      resolveDataDirectory: (containerPath) => join(dataDirectory, 'data', name, basename(containerPath)),
      createEndpoint,
    }),
    getClassPath: (software) => join(jarDirectories[software], '*'),
    getAppScriptPath: (app) => join(distDirectory, 'apps', app, 'main.js'),
    getProcessLocator: (id) => ({ pidFile: getPidFilePath(dataDirectory, id) }),
  };
}
