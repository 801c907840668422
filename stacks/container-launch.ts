import type { ContainerConfig } from '@cdktf/provider-docker/lib/container';
import { isServer, SERVER_IMAGES } from '../topology/images';
import type { ProcessSpec } from '../topology/process-spec';
import { buildStartScript, formatShellCommand } from '../topology/shell';

export type LaunchConfig = Pick<ContainerConfig, 'entrypoint' | 'command' | 'env' | 'user' | 'upload'>;

/** Escapes `${` and `%{`, which Terraform would parse as the start of a template expression. */
export const escapeTerraformTemplate = (text: string): string => text.replace(/([$%])\{/g, '$1$1{');

/** Returns the container settings that start the processes of one host. */
export function createLaunchConfig(processes: readonly [ProcessSpec, ...ProcessSpec[]]): LaunchConfig {
  const [{ software, host, volumePath, command, env }] = processes;
  if (!isServer(software)) {
    return {
      entrypoint: [...command],
      env: Object.entries(env).map(([name, value]) => escapeTerraformTemplate(`${name}=${value}`)),
    };
  }

  const files = new Map(
    processes.flatMap((spec): [string, string][] => [
      ...Object.entries(spec.files),
      [`${spec.id}.sh`, buildStartScript(spec)],
    ]),
  );
  files.set('start.sh', buildSupervisorScript(processes.map(({ id }) => `${host.configDirectory}/${id}.sh`)));
  const upload = [...files].map(([name, text]) => ({
    file: `${host.configDirectory}/${name}`,
    content: escapeTerraformTemplate(text),
    permissions: name.endsWith('.sh') ? '0755' : '0644',
  }));

  const { user } = SERVER_IMAGES[software];
  const startCommand = ['bash', `${host.configDirectory}/start.sh`];
  if (software === 'kafka' || volumePath === undefined) return { upload, user, entrypoint: startCommand };

  // Hadoop's image lacks the mount point directories, so a new volume is owned by root until it is chowned.
  const chownVolume = `{ [ "$(stat -c %U ${volumePath})" = ${user} ] || chown -R ${user} ${volumePath}; }`;
  const dropPrivileges = `exec setpriv --reuid ${user} --regid "$(id -g ${user})" --init-groups ${formatShellCommand(startCommand)}`;
  return { upload, user: 'root', entrypoint: ['bash', '-c', `${chownVolume} && ${dropPrivileges}`] };
}

/** Runs the scripts concurrently. When one exits it stops the others, so that the restart policy restarts them all. */
function buildSupervisorScript(scripts: readonly string[]): string {
  return [
    "trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT",
    "trap 'exit 0' TERM INT",
    ...scripts.map((script) => `${formatShellCommand(['bash', script])} &`),
    'wait -n',
    '',
  ].join('\n');
}
