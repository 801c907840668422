import { Container, type ContainerNetworksAdvanced, type ContainerUpload } from '@cdktf/provider-docker/lib/container';
import type { Image } from '@cdktf/provider-docker/lib/image';
import type { ITerraformDependable } from 'cdktf';
import type { Construct } from 'constructs';
import { isServer } from '../topology/images';
import { getVolumeName } from '../topology/names';
import type { ProcessSpec } from '../topology/process-spec';
import { buildHealthCheckCommand } from '../topology/shell';
import { createLaunchConfig, escapeTerraformTemplate } from './container-launch';
import type { PublishedPort } from './preflight';
import { reserveUniqueName } from './prop-validation';

const STOP_TIMEOUT_SECONDS = 25;
export const READY_TIMEOUT_SECONDS = 600;

export interface HostContainerProps {
  /** The processes to run, which must all have the same `host`. */
  readonly processes: readonly [ProcessSpec, ...ProcessSpec[]];
  readonly image: Image;
  readonly networks: readonly ContainerNetworksAdvanced[];
  /** Resources that are created before this container, and destroyed after it. */
  readonly dependsOn: readonly ITerraformDependable[];
  /** Files to copy into an app's container. */
  readonly uploads?: readonly ContainerUpload[];
}

/** One host of the topology as a container. */
export class HostContainer extends Container {
  // The inherited attributes are Terraform references, which have no value during synthesis.
  readonly containerName: string;
  readonly memoryLimitMb: number;
  readonly publishedPorts: readonly PublishedPort[];

  constructor(scope: Construct, { processes, image, networks, dependsOn, uploads = [] }: HostContainerProps) {
    const [{ host, software, volumePath }] = processes;
    const publishedEndpoints = processes
      .flatMap(({ endpoints }) => endpoints)
      .flatMap(({ publishedPort, ...endpoint }) => (publishedPort === undefined ? [] : { ...endpoint, publishedPort }))
      .sort((a, b) => a.port - b.port);
    const memoryLimitMb = processes.reduce((sum, { memoryMb }) => sum + memoryMb, 0);

    super(scope, host.name, {
      name: host.name,
      hostname: host.address,
      image: image.imageId,
      upload: [...uploads],
      ...createLaunchConfig(processes),
      init: true,
      securityOpts: ['no-new-privileges:true'],
      networkMode: networks[0]?.name,
      networksAdvanced: networks.map(({ name, aliases = [] }) => ({ name, aliases: [host.address, ...aliases] })),
      // Docker would forward a lookup of a stopped container's name to the upstream DNS server, which can take 20 s.
      // With ndots set, it forwards no unqualified name.
      dnsOpts: ['ndots:1', 'timeout:1', 'attempts:1'],
      dnsSearch: ['.'],
      ports: publishedEndpoints.map(({ port, publishedPort, publishedHost: ip = '127.0.0.1' }) => ({
        internal: port,
        external: publishedPort,
        ip,
      })),
      // The volume is referenced by name and is not a Terraform resource, so a destroy does not delete it.
      volumes: volumePath === undefined ? [] : [{ volumeName: getVolumeName(host.name), containerPath: volumePath }],
      memory: memoryLimitMb,
      memorySwap: memoryLimitMb,
      // Building the table must not slow down ingestion. The other containers have the default of 1024.
      cpuShares: software === 'lake' ? 256 : undefined,
      restart: 'unless-stopped',
      stopTimeout: STOP_TIMEOUT_SECONDS,
      destroyGraceSeconds: STOP_TIMEOUT_SECONDS,
      logDriver: 'json-file',
      logOpts: { 'max-size': '10m', 'max-file': '3' },
      healthcheck: {
        test: [
          'CMD',
          'bash',
          '-c',
          escapeTerraformTemplate(processes.map(({ health }) => buildHealthCheckCommand(health)).join(' && ')),
        ],
        interval: isServer(software) ? '15s' : '5s',
        timeout: '10s',
        retries: 3,
        startPeriod: `${READY_TIMEOUT_SECONDS / 60}m0s`,
      },
      // Servers depend on each other, so waiting for one could deadlock. An app is ready only once its servers are.
      wait: !isServer(software),
      waitTimeout: READY_TIMEOUT_SECONDS,
      dependsOn: [...dependsOn],
    });

    this.containerName = host.name;
    this.memoryLimitMb = memoryLimitMb;
    this.publishedPorts = publishedEndpoints.map(({ publishedPort, publishedHost = '127.0.0.1' }) => ({
      host: publishedHost,
      port: publishedPort,
      containerName: host.name,
    }));
    reserveUniqueName(this, `The container name ${host.name}`, 'Create the container only once per app.');
    for (const { publishedPort } of publishedEndpoints) {
      reserveUniqueName(this, `Port ${publishedPort}`, 'Give one of them another port in its props.');
    }
  }
}

/** Creates one container for each distinct `host` of `processes`. */
export function createHostContainers(
  scope: Construct,
  processes: readonly ProcessSpec[],
  props: Omit<HostContainerProps, 'processes'>,
): HostContainer[] {
  const processesByHost = Map.groupBy(processes, ({ host }) => host.name) as Map<
    string,
    [ProcessSpec, ...ProcessSpec[]]
  >;
  return [...processesByHost.values()].map(
    (hostProcesses) => new HostContainer(scope, { ...props, processes: hostProcesses }),
  );
}
