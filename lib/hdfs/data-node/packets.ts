import { countBytes } from '../../support/collections';
import { KIB } from '../../support/units';
import type { Connection } from '../protocol/connection';
import { computeChecksums, WRITE_CHECKSUM } from './checksums';
import { PACKET_HEADER } from './messages';

/** A DataNode keeps a buffer of the largest packet's size for as long as a block is open. */
const MAX_PACKET_BYTES = 64 * KIB;
/** A packet starts with its payload length (4 bytes, which it includes) and its header length (2 bytes). */
const PAYLOAD_LENGTH_BYTES = 4;
const PREFIX_BYTES = 6;

const { bytesPerChecksum: CHUNK_BYTES } = WRITE_CHECKSUM;

export interface Packet {
  readonly offsetInBlock: number;
  readonly data: readonly Buffer[];
  readonly shouldSync?: boolean;
  readonly isLast?: boolean;
}

/** Where the next write to a block starts. */
export interface BlockPosition {
  readonly length: number;
  /** The bytes after the last complete checksum chunk. They are unknown if an earlier writer appended some of them. */
  readonly partialChunk: Buffer | undefined;
}

/** Groups consecutive buffers into groups of at most `maxBytes`. Only a buffer that is larger than that is split. */
export function groupBuffers(buffers: readonly Buffer[], maxBytes: number): Buffer[][] {
  const groups: Buffer[][] = [];
  let freeBytes = 0;
  for (const buffer of buffers) {
    for (let start = 0; start < buffer.length; start += maxBytes) {
      const slice = buffer.subarray(start, start + maxBytes);
      if (slice.length > freeBytes) {
        groups.push([]);
        freeBytes = maxBytes;
      }
      groups.at(-1)?.push(slice);
      freeBytes -= slice.length;
    }
  }
  return groups;
}

/**
 * Returns the packets that append `buffers` at `start`. A packet must begin on a checksum chunk's boundary, so it
 * repeats the partial chunk before it. If that is unknown, a separate packet completes the chunk.
 */
export function createPackets(
  start: BlockPosition,
  buffers: readonly Buffer[],
): { packets: Packet[]; end: BlockPosition } {
  const packets: Packet[] = [];
  let { length, partialChunk } = start;
  for (let data of groupBuffers(buffers, MAX_PACKET_BYTES)) {
    if (!partialChunk && length % CHUNK_BYTES > 0) {
      const bytes = Buffer.concat(data);
      const head = bytes.subarray(0, CHUNK_BYTES - (length % CHUNK_BYTES));
      packets.push({ offsetInBlock: length, data: [head] });
      length += head.length;
      if (head.length === bytes.length) continue;
      data = [bytes.subarray(head.length)];
    }
    const packet = {
      offsetInBlock: length - (length % CHUNK_BYTES),
      data: partialChunk ? [partialChunk, ...data] : data,
    };
    packets.push(packet);
    length += countBytes(data);
    partialChunk = copySuffix(packet.data, length % CHUNK_BYTES);
  }
  return { packets, end: { length, partialChunk } };
}

export function encodePacket(packet: Packet, sequenceNumber: number): Uint8Array[] {
  const { offsetInBlock, data, shouldSync = false, isLast = false } = packet;
  const dataLength = countBytes(data);
  const checksums = computeChecksums(data, WRITE_CHECKSUM);
  const header = PACKET_HEADER.encode({ offsetInBlock, sequenceNumber, isLast, dataLength, shouldSync });
  const prefix = Buffer.allocUnsafe(PREFIX_BYTES);
  prefix.writeUInt32BE(PAYLOAD_LENGTH_BYTES + checksums.length + dataLength);
  prefix.writeUInt16BE(header.length, PAYLOAD_LENGTH_BYTES);
  return [Buffer.concat([prefix, header, checksums]), ...data];
}

export async function readPacket(
  connection: Connection,
  timeoutMs: number,
): Promise<{ offsetInBlock: number; isLast: boolean; checksums: Buffer; data: Buffer }> {
  const prefix = await connection.read(PREFIX_BYTES, timeoutMs);
  const headerLength = prefix.readUInt16BE(PAYLOAD_LENGTH_BYTES);
  const body = await connection.read(headerLength + prefix.readUInt32BE() - PAYLOAD_LENGTH_BYTES, timeoutMs);
  const { offsetInBlock, isLast, dataLength } = PACKET_HEADER.decode(body.subarray(0, headerLength));
  const dataStart = body.length - dataLength;
  return { offsetInBlock, isLast, checksums: body.subarray(headerLength, dataStart), data: body.subarray(dataStart) };
}

/** Returns a copy, because the caller may reuse `buffers` after the write. */
function copySuffix(buffers: readonly Buffer[], byteCount: number): Buffer {
  const suffix = Buffer.allocUnsafe(byteCount);
  let end = byteCount;
  for (const buffer of buffers.toReversed()) {
    const copyLength = Math.min(buffer.length, end);
    end -= buffer.copy(suffix, end - copyLength, buffer.length - copyLength);
  }
  return suffix;
}
