import { Network } from '@cdktf/provider-docker/lib/network';
import { type ITerraformDependable, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import type { ServerSoftware } from '../topology/deployment-target';
import { getNetworkName } from '../topology/names';
import type { ProcessSpec } from '../topology/process-spec';
import { addHealthWait } from './health-wait';
import { createHostContainers } from './host-container';
import { createServerImage } from './server-image';

export interface ServerClusterProps {
  readonly name: string;
  readonly software: ServerSoftware;
  readonly image: string | undefined;
  readonly processes: readonly ProcessSpec[];
}

/** Server containers that share one image and a dedicated network. */
export class ServerCluster extends Construct {
  readonly networkName: string;
  readonly processes: readonly ProcessSpec[];
  private readonly resources: readonly ITerraformDependable[];

  constructor(scope: Construct, id: string, { name, software, image, processes }: ServerClusterProps) {
    super(scope, id);
    this.networkName = getNetworkName(name);
    this.processes = processes;
    const network = new Network(this, 'network', { name: this.networkName });
    const containers = createHostContainers(this, processes, {
      image: createServerImage(this, software, image),
      networks: [{ name: this.networkName }],
      dependsOn: [network],
    });
    this.resources = containers;
    addHealthWait(this, containers);
  }

  /**
   * Returns the resources that the container of `client` must depend on. If `client` is in another stack, adds a
   * dependency between the stacks instead.
   */
  registerClient(client: Construct): readonly ITerraformDependable[] {
    const clusterStack = TerraformStack.of(this);
    const clientStack = TerraformStack.of(client);
    if (clusterStack === clientStack) return this.resources;
    clientStack.addDependency(clusterStack);
    return [];
  }
}
