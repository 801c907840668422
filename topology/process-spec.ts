import type { AppName, Endpoint, Host, ServerSoftware } from './deployment-target';

/** The check passes if the endpoint accepts a TCP connection or, if `path` is set, if a GET of `path` returns 200. */
export interface HealthCheck {
  readonly endpoint: Endpoint;
  readonly path?: string;
  /** Bash patterns that must all match within the response body. */
  readonly bodyPatterns?: readonly string[];
}

/** One long-running process, described so that it can be spawned or put in a container. */
export interface ProcessSpec {
  /** Unique in the platform, such as `kafka-091-2`. */
  readonly id: string;
  /** The service name, such as `kafka` or `producer`. */
  readonly name: string;
  readonly regionId?: string;
  readonly software: ServerSoftware | AppName;
  readonly host: Host;
  /** The files to write to the host's `configDirectory`, by file name. */
  readonly files: Readonly<Record<string, string>>;
  readonly env: Readonly<Record<string, string>>;
  /** Lines of bash that run before every start, so each must be idempotent. */
  readonly setup: readonly string[];
  readonly command: readonly string[];
  readonly endpoints: readonly Endpoint[];
  /** The container path of the directory that must outlive the process. */
  readonly volumePath?: string;
  readonly url: string;
  readonly health: HealthCheck;
  /** The total memory of the process, including off-heap memory. */
  readonly memoryMb: number;
}
