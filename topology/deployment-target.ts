export type AppName =
  'producer' | 'ingestor' | 'lake' | 'console' | 'gateway' | 'inventory' | 'order-status' | 'activity';
export type ServerSoftware = 'kafka' | 'hadoop';

/** The network address of one port of a process. */
export interface Endpoint {
  /** The host name or IP address that other processes connect to. */
  readonly address: string;
  readonly port: number;
  /** The port on 127.0.0.1 of the user's machine, if the endpoint is published. */
  readonly publishedPort?: number;
  /** The bind address of `publishedPort`, if it is not 127.0.0.1. Only the gateway sets it. */
  readonly publishedHost?: string;
}

/** A container in a Docker deployment, or a directory and a set of loopback ports in a local run. */
export interface Host {
  readonly name: string;
  readonly address: string;
  readonly bindAddress: string;
  readonly configDirectory: string;
  /** Maps the path of a directory in a container to its path on this host. */
  resolveDataDirectory(containerPath: string): string;
  /** Maps a container port and its published port to an endpoint on this host. */
  createEndpoint(containerPort: number, publishedPort?: number): Endpoint;
}

/** Abstracts the differences between a local run and a Docker deployment. */
export interface DeploymentTarget {
  readonly kind: 'local' | 'docker';
  readonly javaExecutable: string;
  readonly nodeExecutable: string;
  createHost(name: string): Host;
  getClassPath(software: ServerSoftware): string;
  getAppScriptPath(app: AppName): string;
  /** Returns the PID file or container name by which `olh status` identifies a service's process. */
  getProcessLocator(id: string, host: Host): { pidFile: string } | { container: string };
}

export const formatHostPort = ({ address, port }: Endpoint): string => `${address}:${port}`;

export const formatHttpUrl = (endpoint: Endpoint): string => `http://${formatHostPort(endpoint)}`;

/** Returns the `host:port` for clients on the user's machine, or the internal one if the endpoint is not published. */
export function formatPublishedHostPort(endpoint: Endpoint): string {
  const { publishedPort, publishedHost = '0.0.0.0' } = endpoint;
  if (publishedPort === undefined) return formatHostPort(endpoint);
  return `${publishedHost === '0.0.0.0' ? '127.0.0.1' : publishedHost}:${publishedPort}`;
}
