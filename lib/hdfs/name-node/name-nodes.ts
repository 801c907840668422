import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { HdfsError, isException } from '../errors';
import { readAttribute } from '../jmx';
import type { Message } from '../protocol/message';
import { type MethodName, type MethodRequest, type MethodResponse, METHODS } from './methods';
import { type RpcCall, RpcConnection } from './rpc-connection';

const MAX_CONCURRENT_CALLS = 64;
/** Call ids are non-negative 32-bit integers. */
const CALL_ID_RANGE = 2 ** 31;

/** Sends calls to the active NameNode as one user, with failover. */
export class NameNodeClient {
  private readonly clientId = randomBytes(16);
  private readonly callLimiter = pLimit(MAX_CONCURRENT_CALLS);
  private readonly connections = new Map<string, RpcConnection>();
  private readonly pendingConnections = new Map<string, Promise<RpcConnection>>();
  private preferredIndex = 0;
  private nextCallId = 0;

  /** @param urls The HTTP URL of each NameNode. */
  constructor(
    readonly urls: readonly string[],
    private readonly user: string,
  ) {}

  async call<Name extends MethodName>(methodName: Name, request: MethodRequest<Name>): Promise<MethodResponse<Name>> {
    return (await this.callWithFailover(methodName, request)).response;
  }

  async findActiveUrl(): Promise<string> {
    return (await this.callWithFailover('getFileInfo', { path: '/' })).url;
  }

  [Symbol.dispose](): void {
    for (const connection of this.connections.values()) connection.close();
  }

  /** Tries each NameNode once. All attempts have the same call id, so HDFS repeats only idempotent calls. */
  private callWithFailover<Name extends MethodName>(
    methodName: Name,
    request: MethodRequest<Name>,
  ): Promise<{ url: string; response: MethodResponse<Name> }> {
    const [requestMessage, responseMessage] = METHODS[methodName];
    const call: RpcCall<MethodResponse<Name>> = {
      clientId: this.clientId,
      callId: this.nextCallId,
      methodName,
      encodedRequest: (requestMessage as Message<unknown>).encodeDelimited(request),
      responseMessage: responseMessage as Message<MethodResponse<Name>>,
    };
    this.nextCallId = (this.nextCallId + 1) % CALL_ID_RANGE;

    return this.callLimiter(async () => {
      const failures: string[] = [];
      for (const url of [...this.urls.slice(this.preferredIndex), ...this.urls.slice(0, this.preferredIndex)]) {
        try {
          return { url, response: await (await this.getConnection(url)).call(call) };
        } catch (error) {
          if (!(error instanceof HdfsError)) throw error;
          const isStandby = isException(error, 'StandbyException');
          const canFailOver = isStandby || error.exception === undefined || error.exception === 'RetriableException';
          if (!canFailOver) throw error;
          failures.push(isStandby ? `${new URL(url).host} is a standby` : error.message);
          this.preferredIndex = (this.urls.indexOf(url) + 1) % this.urls.length;
        }
      }
      throw new HdfsError(`No NameNode is serving (${failures.sort().join('; ')})`);
    });
  }

  private async getConnection(url: string): Promise<RpcConnection> {
    const connection = this.connections.get(url);
    if (connection?.isOpen) return connection;
    return this.pendingConnections.getOrInsertComputed(url, () =>
      this.connect(url).finally(() => this.pendingConnections.delete(url)),
    );
  }

  /** The NameNode reports its RPC port over HTTP, so a service needs only one address for it. */
  private async connect(url: string): Promise<RpcConnection> {
    const { port } = new URL(`tcp://${await readAttribute(url, 'NameNodeStatus', 'HostAndPort')}`);
    const connection = new RpcConnection(`${new URL(url).hostname}:${port}`, this.user, this.clientId);
    this.connections.set(url, connection);
    return connection;
  }
}
