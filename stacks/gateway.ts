import type { ContainerUpload } from '@cdktf/provider-docker/lib/container';
import { Construct } from 'constructs';
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { resolve } from 'node:path';
import { MIN_APP_MEMORY_MB } from '../topology/app-memory';
import type { AppProcess } from '../topology/app-process';
import { DISPATCH_NAME } from '../topology/names';
import { FIRST_DISPATCH_PORT, GATEWAY_PORT } from '../topology/ports';
import { createGatewayApp } from '../topology/shared-apps';
import { BROKER_CLUSTER_RULES, BrokerCluster, type BrokerClusterProps } from './broker-cluster';
import { DOCKER_TARGET, getAppAliasUrl } from './docker-target';
import { assertProp, createMemoryRange, PORT_RANGE, validateProps } from './prop-validation';

const TLS_PATHS = { cert: '/etc/orderlakehouse/tls.crt', key: '/etc/orderlakehouse/tls.key' };

/** `nodeCount`, `heapMb` and `image` apply to the dispatch cluster. */
export interface GatewayProps extends BrokerClusterProps {
  /** @default 8000 */
  readonly port?: number;
  /**
   * The host's IPv4 address to listen on, such as `0.0.0.0`. A non-loopback address requires TLS.
   * @default '127.0.0.1'
   */
  readonly bindAddress?: string;
  /**
   * A PEM file with the certificate and its chain.
   * @default plain HTTP
   */
  readonly tlsCertFile?: string;
  /** A PEM file with the private key. It is copied into the container; Terraform's state stores only its path. */
  readonly tlsKeyFile?: string;
  /**
   * Declares that a proxy terminates TLS, and that only the proxy can reach the port.
   * @default false
   */
  readonly behindTlsProxy?: boolean;
  /**
   * The rate limit per token.
   * @default 200
   */
  readonly requestsPerSecond?: number;
  /**
   * The rate at which one token can create day files.
   * @default 3000
   */
  readonly newDayFilesPerMinute?: number;
  /**
   * An external identity provider whose tokens the gateway also accepts.
   * @default only tokens issued by the platform are accepted
   */
  readonly identityProvider?: { readonly jwksUrl: string; readonly issuer: string; readonly audience: string };
  /** @default 512 */
  readonly memoryMb?: number;
  /**
   * The dispatch cluster's first port on 127.0.0.1. The other brokers use the subsequent ports.
   * @default 9191
   */
  readonly firstBrokerPort?: number;
}

/** Deploys the dispatch cluster, and provides the process spec and uploads for the gateway's container. */
export class Gateway extends Construct {
  readonly cluster: BrokerCluster;
  readonly process: AppProcess;
  readonly uploads: readonly ContainerUpload[];

  constructor(scope: Construct, id: string, props: GatewayProps) {
    super(scope, id);
    validateGatewayProps(props);
    const { port = GATEWAY_PORT, bindAddress = '127.0.0.1', firstBrokerPort = FIRST_DISPATCH_PORT } = props;
    const { tlsCertFile, tlsKeyFile, identityProvider } = props;
    this.cluster = new BrokerCluster(
      this,
      'cluster',
      { clusterName: DISPATCH_NAME, firstPort: firstBrokerPort },
      props,
    );
    this.uploads = tlsCertFile && tlsKeyFile ? createTlsUploads(tlsCertFile, tlsKeyFile) : [];
    this.process = createGatewayApp(DOCKER_TARGET, {
      dispatch: this.cluster.topology,
      orderStatusUrls: [getAppAliasUrl('order-status')],
      port,
      publishedHost: bindAddress,
      hasTls: this.uploads.length > 0,
      memoryMb: props.memoryMb,
      settings: {
        OLH_TLS_CERT_FILE: tlsCertFile && TLS_PATHS.cert,
        OLH_TLS_KEY_FILE: tlsKeyFile && TLS_PATHS.key,
        OLH_BEHIND_TLS_PROXY: props.behindTlsProxy,
        OLH_RATE_LIMIT: props.requestsPerSecond,
        OLH_DAY_FILE_LIMIT: props.newDayFilesPerMinute,
        OLH_JWKS_URL: identityProvider?.jwksUrl,
        OLH_JWT_ISSUER: identityProvider?.issuer,
        OLH_JWT_AUDIENCE: identityProvider?.audience,
      },
    });
  }
}

function validateGatewayProps(props: GatewayProps): void {
  validateProps(props, {
    ...BROKER_CLUSTER_RULES,
    port: PORT_RANGE,
    bindAddress: 'string',
    tlsCertFile: 'string',
    tlsKeyFile: 'string',
    behindTlsProxy: 'boolean',
    requestsPerSecond: [1, 1e9],
    newDayFilesPerMinute: [1, 1e9],
    identityProvider: 'object',
    memoryMb: createMemoryRange(MIN_APP_MEMORY_MB.gateway),
    firstBrokerPort: [1, 65_530],
  });
  const { bindAddress = '127.0.0.1', tlsCertFile, tlsKeyFile, behindTlsProxy = false, identityProvider } = props;
  assertProp(isIPv4(bindAddress), 'bindAddress', 'an IPv4 address, such as "0.0.0.0"', bindAddress);
  const hasTls = tlsCertFile !== undefined || tlsKeyFile !== undefined;
  if (hasTls) {
    for (const [name, file] of Object.entries({ tlsCertFile, tlsKeyFile })) {
      assertProp(file !== undefined && existsSync(file), name, 'the path of a PEM file', file);
    }
  }
  const expected = 'a loopback address, unless tlsCertFile and tlsKeyFile are set, or behindTlsProxy is true';
  assertProp(bindAddress.startsWith('127.') || hasTls || behindTlsProxy, 'bindAddress', expected, bindAddress);
  if (!identityProvider) return;
  const { jwksUrl, issuer, audience } = identityProvider;
  const isComplete = /^https:\/\/./.test(jwksUrl) && Boolean(issuer) && Boolean(audience);
  assertProp(isComplete, 'identityProvider', 'an https jwksUrl, an issuer and an audience', identityProvider);
}

function createTlsUploads(certFile: string, keyFile: string): ContainerUpload[] {
  // A renewed certificate changes the hash, which makes Terraform replace the container.
  const sourceHash = hash('sha256', readFileSync(certFile));
  return [
    { file: TLS_PATHS.cert, source: resolve(certFile), sourceHash },
    { file: TLS_PATHS.key, source: resolve(keyFile), sourceHash },
  ];
}
