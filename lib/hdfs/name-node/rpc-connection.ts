import { countBytes } from '../../support/collections';
import { HdfsError } from '../errors';
import { Connection } from '../protocol/connection';
import { createMessageReader, defineMessage, type Message } from '../protocol/message';

// From Hadoop's RpcHeader.proto, IpcConnectionContext.proto and ProtobufRpcEngine2.proto.

const CALL_TIMEOUT_MS = 5000;
const PROTOCOL = 'org.apache.hadoop.hdfs.protocol.ClientProtocol';
/** The magic string, version 9, the default service class, and no authentication. */
const PREAMBLE = Buffer.from('hrpc\x09\x00\x00', 'latin1');
const CONTEXT_CALL_ID = -3;
const RPC_KIND_PROTOBUF = 2;
const RPC_OP_FINAL_PACKET = 0;
const RpcStatus = { SUCCESS: 0, FATAL: 2 } as const;

const REQUEST_HEADER = defineMessage({
  rpcKind: [1, 'enum'],
  rpcOp: [2, 'enum'],
  callId: [3, 'sint32'],
  clientId: [4, 'bytes'],
});
const CONTEXT = defineMessage({ user: [2, defineMessage({ name: [1, 'string'] })], protocol: [3, 'string'] });
const METHOD_HEADER = defineMessage({ methodName: [1, 'string'], protocol: [2, 'string'], version: [3, 'uint64'] });
const RESPONSE_HEADER = defineMessage({
  callId: [1, 'uint32'],
  status: [2, 'enum'],
  exceptionClassName: [4, 'string'],
  errorMessage: [5, 'string'],
});

/** A NameNode that has already applied a non-idempotent call with this identity returns its result, even after a failover. */
export interface CallIdentity {
  readonly clientId: Uint8Array;
  readonly callId: number;
}

export interface RpcCall<Response> extends CallIdentity {
  readonly methodName: string;
  readonly encodedRequest: Uint8Array;
  readonly responseMessage: Message<Response>;
}

interface PendingCall {
  readonly responseMessage: Message<unknown>;
  resolve(response: unknown): void;
  reject(error: unknown): void;
}

/** One Hadoop RPC connection, which multiplexes calls. A timeout fails all of them, and closes the connection. */
export class RpcConnection {
  private readonly connection: Connection;
  private readonly pendingCalls = new Map<number, PendingCall>();

  constructor(address: string, user: string, clientId: Uint8Array) {
    this.connection = new Connection(address);
    this.connection.write([PREAMBLE]);
    this.sendFrame({ clientId, callId: CONTEXT_CALL_ID }, [
      CONTEXT.encodeDelimited({ user: { name: user }, protocol: PROTOCOL }),
    ]);
    this.readResponses().catch((error: unknown) => {
      this.close();
      for (const call of this.pendingCalls.values()) call.reject(error);
    });
  }

  get isOpen(): boolean {
    return this.connection.isOpen;
  }

  async call<Response>(call: RpcCall<Response>): Promise<Response> {
    const { callId, methodName, encodedRequest, responseMessage } = call;
    if (!this.isOpen) throw new HdfsError(`HDFS at ${this.connection.address}: the connection was closed`);
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    this.pendingCalls.set(callId, { responseMessage, resolve, reject });
    const timer = setTimeout(() => this.connection.destroy('request timed out'), CALL_TIMEOUT_MS);
    this.sendFrame(call, [
      METHOD_HEADER.encodeDelimited({ methodName, protocol: PROTOCOL, version: 1 }),
      encodedRequest,
    ]);
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      this.pendingCalls.delete(callId);
    }
  }

  close(): void {
    this.connection.destroy();
  }

  private sendFrame({ clientId, callId }: CallIdentity, body: readonly Uint8Array[]): void {
    const header = { rpcKind: RPC_KIND_PROTOBUF, rpcOp: RPC_OP_FINAL_PACKET, callId, clientId };
    const parts = [REQUEST_HEADER.encodeDelimited(header), ...body];
    const frame = Buffer.concat([Buffer.alloc(4), ...parts]);
    frame.writeUInt32BE(countBytes(parts));
    this.connection.write([frame]);
  }

  /** Runs until the connection fails. */
  private async readResponses(): Promise<never> {
    for (;;) {
      const frameLength = (await this.connection.read(4)).readUInt32BE();
      const reader = createMessageReader(await this.connection.read(frameLength));
      const { callId, status, exceptionClassName, errorMessage } = RESPONSE_HEADER.decodeDelimited(reader);
      const call = this.pendingCalls.get(callId);
      if (status === RpcStatus.SUCCESS) call?.resolve(call.responseMessage.decodeDelimited(reader));
      else if (status === RpcStatus.FATAL) this.connection.destroy(errorMessage);
      else call?.reject(createRemoteError(exceptionClassName, errorMessage));
    }
  }
}

/** @param message Includes the Java stack trace, after its first line. */
function createRemoteError(className: string, message: string): HdfsError {
  const exception = className.slice(className.lastIndexOf('.') + 1);
  return new HdfsError(`HDFS: ${exception}: ${message.split('\n', 1).join()}`, exception);
}
