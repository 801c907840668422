import Connection from 'kafkajs/src/network/connection';
import { connect, type Socket } from 'node:net';
import { withTimeout } from '../../support/async';
import { getErrorMessage, toError } from '../../support/errors';
import { BrokerUnreachableError } from '../errors';
import { type BufferAllocator, createFrameReader } from './frame-reader';
import { stopIdleTimer } from './idle-timer';

/** A request's encoder and its response's decoder, in kafkajs's form. The package's types must not import kafkajs. */
export interface KafkaRequest<Response> {
  readonly request: {
    apiKey: number;
    apiVersion: number;
    apiName: string;
    encode(): object;
  };
  /** `parse` throws the first error code that `decode` found. */
  readonly response: { decode(payload: Buffer): Response | Promise<Response>; parse(response: Response): unknown };
}

const CONNECT_TIMEOUT_MS = 3000;

// kafkajs's logger would log every retry, and can include payloads. Its errors are thrown to the callers instead.
const noop = (): void => undefined;
const silentLogger = { namespace: (): object => silentLogger, debug: noop, info: noop, warn: noop, error: noop };

interface OpenConnection {
  readonly socket: Socket;
  readonly connection: Connection;
}

/** One socket to one broker, opened on demand. It never retries: only the caller knows whether that is safe. */
export class BrokerConnection {
  private openConnection: Promise<OpenConnection> | undefined;

  /** @param address `host:port` */
  constructor(
    readonly address: string,
    private readonly clientId: string,
    private readonly allocateBuffer?: BufferAllocator,
  ) {}

  async send<Response>(request: KafkaRequest<Response>, timeoutMs: number): Promise<Response> {
    this.openConnection ??= this.openSocket();
    const { socket, connection } = await this.openConnection;
    try {
      return await withTimeout(
        connection.send(request),
        timeoutMs,
        () => new Error(`request timed out after ${timeoutMs} ms`),
      );
    } catch (error) {
      socket.destroy(new Error('connection closed after a failed request'));
      throw new Error(`Kafka at ${this.address}: ${getErrorMessage(error)}`, { cause: error });
    }
  }

  /** Fails the in-flight requests. The next request reconnects. */
  close(): void {
    this.openConnection?.then(({ socket }) => socket.destroy(new Error('connection closed')), noop);
  }

  // A kafkajs Connection retains partial responses when it reconnects, so each socket gets a new instance.
  private async openSocket(): Promise<OpenConnection> {
    const { hostname: host, port } = new URL(`kafka://${this.address}`);
    const onread = createFrameReader(
      (frame) =>
        connection.requestQueue.fulfillRequest({
          size: frame.length,
          correlationId: frame.readInt32BE(),
          payload: frame.subarray(4),
        }),
      (error) => socket.destroy(toError(error)),
      this.allocateBuffer,
    );
    const socket: Socket = connect({ host, port: Number(port), noDelay: true, keepAlive: true, onread });
    const connection: Connection = new Connection({
      host,
      port: Number(port),
      clientId: this.clientId,
      logger: silentLogger,
      socketFactory: ({ onConnect }) => socket.once('connect', onConnect),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      enforceRequestTimeout: false,
    });
    stopIdleTimer(connection.requestQueue);
    try {
      await connection.connect();
    } catch (error) {
      socket.destroy();
      this.openConnection = undefined;
      throw new BrokerUnreachableError(`Kafka at ${this.address} is unreachable: ${getErrorMessage(error)}`);
    }
    socket.once('close', () => (this.openConnection = undefined));
    return { socket, connection };
  }
}
