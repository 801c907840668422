import { DockerProvider } from '@cdktf/provider-docker/lib/provider';
import { LocalBackend, TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import { resolve } from 'node:path';
import { findEngineEndpoint } from './docker-engine';
import { HostContainer } from './host-container';
import { findMissingPrerequisites } from './preflight';

/** Version 3 sends build contexts to a legacy endpoint, which fails on Docker Desktop. The bindings support 3 and 4. */
const PROVIDER_VERSION = '~> 4.2';
/** The `terraform_data` resource requires this version. */
const TERRAFORM_VERSION = '>= 1.4';

export interface DockerStackProps {
  /**
   * The directory of Terraform's state file. To store the state elsewhere, add another backend to the stack.
   * @default '.terraform-state'
   */
  readonly stateDir?: string;
}

/** A stack on the engine that the `docker` command uses: that of `DOCKER_HOST`, or else of the current context. */
export class DockerStack extends TerraformStack {
  private readonly endpoint = findEngineEndpoint();

  constructor(scope: Construct, id: string, { stateDir = '.terraform-state' }: DockerStackProps = {}) {
    super(scope, id);
    // The provider reads DOCKER_HOST itself, but not the current context.
    new DockerProvider(this, 'docker', process.env.DOCKER_HOST ? {} : { ...this.endpoint });
    this.addOverride('terraform.required_providers.docker.version', PROVIDER_VERSION);
    this.addOverride('terraform.required_version', TERRAFORM_VERSION);
    new LocalBackend(this, { path: resolve(stateDir, `${id}.tfstate`) });
  }

  /** Called by `App.synth`, once every construct has been added. */
  override prepareStack(): void {
    super.prepareStack();
    if (process.env.OLH_SKIP_PREFLIGHT) return;
    // All the stacks of an app share the engine, and one deploy can apply them all.
    const containers = this.node.root.node.findAll().filter((construct) => construct instanceof HostContainer);
    const problems = findMissingPrerequisites({
      memoryLimitMb: containers.reduce((sum, { memoryLimitMb }) => sum + memoryLimitMb, 0),
      ports: containers.flatMap(({ publishedPorts }) => publishedPorts),
      isEngineLocal: this.endpoint?.host.startsWith('unix:') ?? false,
    });
    if (problems.length > 0) this.failPlan([...problems, 'OLH_SKIP_PREFLIGHT=1 skips these checks.'].join('\n'));
  }

  /** Adds a failing precondition. It stops a deploy before any change, while `synth` and `destroy` still succeed. */
  private failPlan(message: string): void {
    // The condition uses a variable, because `terraform validate` would evaluate a constant and fail.
    this.addOverride('variable.missing_prerequisites', { type: 'string', default: message });
    this.addOverride('output.prerequisites', {
      value: 'met',
      precondition: {
        condition: '${var.missing_prerequisites == ""}',
        error_message: '${var.missing_prerequisites}',
      },
    });
  }
}
