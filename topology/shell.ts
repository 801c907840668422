import { formatHostPort } from './deployment-target';
import type { HealthCheck, ProcessSpec } from './process-spec';

const quoteShellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const formatShellCommand = (words: readonly string[]): string => words.map(quoteShellWord).join(' ');

/**
 * Builds a bash command that succeeds if the check passes. It uses /dev/tcp, because the server images have no curl.
 */
export function buildHealthCheckCommand({ endpoint, path, bodyPatterns = [] }: HealthCheck): string {
  const steps = [`exec 3<>/dev/tcp/${endpoint.address}/${endpoint.port}`];
  if (path !== undefined) {
    steps.push(
      `printf 'GET %s HTTP/1.1\\r\\nHost: localhost\\r\\nConnection: close\\r\\n\\r\\n' ${quoteShellWord(path)} >&3`,
      'read -r -t 5 _ status _ <&3',
      // Closing the socket before the response is read would make the server log a connection reset.
      'body= && while read -r -t 5 line <&3; do body+=$line; done',
      '[ "$status" = 200 ]',
      ...bodyPatterns.map((pattern) => `pattern=${quoteShellWord(pattern)} && [[ $body = *$pattern* ]]`),
    );
  }
  return `(${steps.join(' && ')}) 2>/dev/null`;
}

/** Builds a bash command that waits until any of the checks passes. */
export const buildWaitCommand = (...checks: HealthCheck[]): string =>
  `echo 'Waiting for ${checks.map(({ endpoint }) => formatHostPort(endpoint)).join(' or ')}'; ` +
  `until ${checks.map(buildHealthCheckCommand).join(' || ')}; do sleep 0.3; done`;

/** Builds a bash script that exports `env`, runs `setup` and then execs `command`. */
export function buildStartScript({ env, setup, command }: ProcessSpec): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quoteShellWord(value)}`);
  return ['set -e', ...exports, ...setup, `exec ${formatShellCommand(command)}`, ''].join('\n');
}
