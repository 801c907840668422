import Decoder from 'kafkajs/src/protocol/decoder';
import Encoder from 'kafkajs/src/protocol/encoder';
import type { KafkaRequest } from '../network/connection';

// kafkajs predates topic ids. Requests that contain them use the protocol's "flexible" encoding, implemented here.

const UINT32_RANGE = 2 ** 32;

export class FlexibleWriter extends Encoder {
  writeSafeInt64(value: number): this {
    return this.writeInt32(Math.floor(value / UINT32_RANGE)).writeInt32(value | 0);
  }

  writeCompactString(text: string): this {
    const bytes = Buffer.from(text);
    return this.writeUVarInt(bytes.length + 1).writeBuffer(bytes);
  }

  writeInt32Array(values: readonly number[]): this {
    this.writeUVarInt(values.length + 1);
    for (const value of values) this.writeInt32(value);
    return this;
  }

  writeUuid(hex: string): this {
    return this.writeBuffer(Buffer.from(hex, 'hex'));
  }

  writeStructs<T>(items: readonly T[], writeItem: (item: T) => unknown): this {
    this.writeUVarInt(items.length + 1);
    for (const item of items) {
      writeItem(item);
      this.writeEmptyTags();
    }
    return this;
  }

  writeEmptyArray(): this {
    return this.writeUVarInt(1);
  }

  writeNullArray(): this {
    return this.writeUVarInt(0);
  }

  writeEmptyTags(): this {
    return this.writeUVarInt(0);
  }
}

export class FlexibleReader extends Decoder {
  readSafeInt64(): number {
    return this.readInt32() * UINT32_RANGE + (this.readInt32() >>> 0);
  }

  readUuid(): string {
    return this.readBytes(16).toString('hex');
  }

  /** Returns an empty buffer for null. */
  readCompactBytes(): Buffer {
    return this.readBytes(this.readCompactLength());
  }

  readCompactString(): string {
    return this.readCompactBytes().toString();
  }

  readInt32Array(): number[] {
    const values: number[] = [];
    for (let remainingCount = this.readCompactLength(); remainingCount > 0; remainingCount--)
      values.push(this.readInt32());
    return values;
  }

  /** @param applyTag Returns the item with one tagged field applied. @default tagged fields are skipped */
  readStructs<T>(readItem: () => T, applyTag?: (item: T, tag: number, field: FlexibleReader) => T): T[] {
    const items: T[] = [];
    for (let remainingCount = this.readCompactLength(); remainingCount > 0; remainingCount--) {
      let item = readItem();
      for (let tagCount = this.readUVarInt(); tagCount > 0; tagCount--) {
        const tag = this.readUVarInt();
        const field = this.readBytes(this.readUVarInt());
        if (applyTag) item = applyTag(item, tag, new FlexibleReader(field));
      }
      items.push(item);
    }
    return items;
  }

  skipTags(): void {
    for (let remainingCount = this.readUVarInt(); remainingCount > 0; remainingCount--) {
      this.readUVarInt();
      this.forward(this.readUVarInt());
    }
  }

  private readCompactLength(): number {
    return Math.max(this.readUVarInt() - 1, 0);
  }
}

/** @param readBody Starts after the throttle time, which must be the response's first field. */
export function createFlexibleRequest<Response>(
  api: { apiName: string; apiKey: number; apiVersion: number },
  writeBody: (writer: FlexibleWriter) => unknown,
  readBody: (reader: FlexibleReader) => Response,
): KafkaRequest<Response> {
  // The first tagged fields of a request or response end its header. kafkajs handles only the older, untagged header.
  const writer = new FlexibleWriter().writeEmptyTags();
  writeBody(writer);
  writer.writeEmptyTags();
  return {
    request: { ...api, encode: () => writer },
    response: {
      decode: (payload) => {
        const reader = new FlexibleReader(payload);
        reader.skipTags();
        reader.readInt32(); // throttle time
        return readBody(reader);
      },
      parse: (response) => response,
    },
  };
}
