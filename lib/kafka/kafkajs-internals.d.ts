// Declarations for kafkajs's internal modules. Its version is pinned, and it is no longer maintained.

declare module 'kafkajs/src/protocol/encoder' {
  export default class Encoder {
    constructor(initialSize?: number);
    writeInt8(value: number): this;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeUVarInt(value: number): this;
    writeString(value: string | null): this;
    writeBytes(value: Buffer): this;
    writeBuffer(value: Buffer): this;
  }
}

declare module 'kafkajs/src/protocol/decoder' {
  export default class Decoder {
    constructor(buffer: Buffer);
    readInt16(): number;
    readInt32(): number;
    readUVarInt(): number;
    readBytes(length: number): Buffer;
    forward(length: number): void;
  }
}

declare module 'kafkajs/src/protocol/error' {
  export function createErrorFromCode(code: number): Error & { code: number; type: string };
}

declare module 'kafkajs/src/protocol/requests' {
  export const requests: Record<string, { protocol(options: { version: number }): (args: object) => unknown }>;
}

declare module 'kafkajs/src/network/connection' {
  import type { ISocketFactory } from 'kafkajs';

  export default class Connection {
    constructor(options: {
      host: string;
      port: number;
      clientId: string;
      logger: object;
      socketFactory: ISocketFactory;
      connectionTimeout: number;
      enforceRequestTimeout: boolean;
    });
    readonly requestQueue: {
      pending: unknown[];
      scheduleCheckPendingRequests: () => void;
      fulfillRequest(response: { size: number; correlationId: number; payload: Buffer }): void;
    };
    connect(): Promise<boolean>;
    send<Response>(request: {
      readonly response: { decode(payload: Buffer): Response | Promise<Response> };
    }): Promise<Response>;
  }
}
