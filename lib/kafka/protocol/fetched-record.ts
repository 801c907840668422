import type { RecordHeader, KafkaRecord } from '../record';

/** Reads the fields of a batch's records sequentially, advancing `position`. */
export class FieldReader {
  constructor(
    private readonly batch: Buffer,
    public position: number,
  ) {}

  readVarint(): number {
    let zigzag = 0;
    let scale = 1;
    let byte: number;
    do {
      byte = this.batch[this.position++] ?? 0;
      zigzag += (byte & 0x7f) * scale;
      scale *= 128;
    } while (byte >= 0x80);
    return zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2;
  }

  readBytes(): Buffer | null {
    const length = this.readVarint();
    if (length < 0) return null;
    const start = this.position;
    this.position += length;
    return this.batch.subarray(start, this.position);
  }

  /** Skips a field, and returns whether its bytes equal `expected`. */
  skipField(expected?: Uint8Array): boolean {
    const length = Math.max(this.readVarint(), 0);
    const start = this.position;
    this.position += length;
    if (length !== expected?.length) return false;
    for (let index = 0; index < length; index++) {
      if (this.batch[start + index] !== expected[index]) return false;
    }
    return true;
  }
}

/** Decodes each field on access. Decoding every field of a fetch eagerly would cause heavy garbage collection. */
export class FetchedRecord implements KafkaRecord {
  constructor(
    private readonly batch: Buffer,
    private readonly keyPosition: number,
    readonly offset: number,
    readonly timestamp: number,
  ) {}

  get key(): Buffer | null {
    return new FieldReader(this.batch, this.keyPosition).readBytes();
  }

  get value(): Buffer | null {
    const reader = new FieldReader(this.batch, this.keyPosition);
    reader.skipField();
    return reader.readBytes();
  }

  get headers(): RecordHeader[] {
    const reader = this.createHeaderReader();
    return Array.from({ length: reader.readVarint() }, () => ({
      key: String(reader.readBytes()),
      value: reader.readBytes(),
    }));
  }

  readUint32Header(key: Uint8Array): number | undefined {
    const reader = this.createHeaderReader();
    for (let remainingCount = reader.readVarint(); remainingCount > 0; remainingCount--) {
      if (reader.skipField(key))
        return reader.readVarint() === 4 ? this.batch.readUInt32BE(reader.position) : undefined;
      reader.skipField();
    }
    return undefined;
  }

  private createHeaderReader(): FieldReader {
    const reader = new FieldReader(this.batch, this.keyPosition);
    reader.skipField();
    reader.skipField();
    return reader;
  }
}
