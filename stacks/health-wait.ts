import { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { formatShellCommand } from '../topology/shell';
import { type HostContainer, READY_TIMEOUT_SECONDS } from './host-container';

const PRINT_IF_UNHEALTHY = '{{if ne .State.Health.Status "healthy"}}{{slice .Name 1}}{{end}}';

/**
 * Blocks a deploy that has created any of `containers` until all are healthy. The containers' `wait` attribute could
 * deadlock: servers depend on each other, and Terraform creates at most ten resources concurrently.
 */
export function addHealthWait(scope: Construct, containers: readonly HostContainer[]): void {
  const inspectCommand = formatShellCommand([
    'docker',
    'inspect',
    '--format',
    PRINT_IF_UNHEALTHY,
    ...containers.map(({ containerName }) => containerName),
  ]);
  const script = [
    `until unhealthy=$(${inspectCommand}) && [ -z "$(echo $unhealthy)" ]; do`,
    `  [ $SECONDS -lt ${READY_TIMEOUT_SECONDS} ] || { echo Not healthy after ${READY_TIMEOUT_SECONDS} s: $unhealthy. See olh status and docker logs.; exit 1; }`,
    '  sleep 1',
    'done',
  ];
  // cdktf's own `DataResource` would make synthesis depend on an installed Terraform.
  const resource = new TerraformResource(scope, 'health-wait', { terraformResourceType: 'terraform_data' });
  resource.addOverride(
    'triggers_replace',
    containers.map(({ id }) => id),
  );
  resource.addOverride('provisioner', [
    { 'local-exec': { interpreter: ['bash', '-c'], command: script.join('\n'), quiet: true } },
  ]);
}
