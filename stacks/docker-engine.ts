import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

// These functions are synchronous, as synthesis is. They do not throw on a machine without a Docker engine.

const TIMEOUT_MS = 20_000;

export type DockerResult = { readonly output: string } | { readonly failure: string };

export function runDocker(...args: string[]): DockerResult {
  const { error, status, stdout, stderr } = spawnSync('docker', args, { encoding: 'utf8', timeout: TIMEOUT_MS });
  if (!error) return status === 0 ? { output: stdout.trim() } : { failure: stderr.trim() };
  const isCommandMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
  return { failure: isCommandMissing ? 'the docker command is not on the PATH' : error.message };
}

export const hasImage = (image: string): boolean =>
  'output' in runDocker('image', 'inspect', '--format={{.Id}}', image);

export interface EngineEndpoint {
  readonly host: string;
  readonly certPath?: string;
}

interface DockerContext {
  readonly Endpoints: { readonly docker: { readonly Host: string } };
  readonly TLSMaterial?: { readonly docker?: readonly string[] };
  readonly Storage: { readonly TLSPath: string };
}

/** Returns the engine that the `docker` command uses: that of `DOCKER_HOST`, or else of the current context. */
export function findEngineEndpoint(): EngineEndpoint | undefined {
  if (process.env.DOCKER_HOST) return { host: process.env.DOCKER_HOST };
  const result = runDocker('context', 'inspect');
  if ('failure' in result) return undefined;
  const [{ Endpoints, TLSMaterial, Storage }] = JSON.parse(result.output) as [DockerContext];
  return { host: Endpoints.docker.Host, certPath: TLSMaterial?.docker && join(Storage.TLSPath, 'docker') };
}
