import { crc32, crc32c } from 'node:zlib';
import { countBytes } from '../../support/collections';
import { type Checksum, ChecksumType } from './messages';

const CHECKSUM_BYTES = 4;

/** Hadoop's defaults. A client can append to a block only with the `bytesPerChecksum` that the block has. */
export const WRITE_CHECKSUM: Checksum = { type: ChecksumType.CRC32C, bytesPerChecksum: 512 };

/** Returns a checksum for each `bytesPerChecksum` bytes of the concatenation of `buffers`, and one for the remainder. */
export function computeChecksums(buffers: readonly Buffer[], { type, bytesPerChecksum }: Checksum): Buffer {
  // Spark writes Delta commits without checksums.
  if (type === ChecksumType.NONE) return Buffer.alloc(0);
  const updateCrc = type === ChecksumType.CRC32 ? crc32 : crc32c;
  const checksumCount = Math.ceil(countBytes(buffers) / bytesPerChecksum);
  const checksums = Buffer.allocUnsafe(checksumCount * CHECKSUM_BYTES);
  let position = 0;
  let crc = 0;
  for (const buffer of buffers) {
    for (let start = 0; start < buffer.length;) {
      const chunkOffset = position % bytesPerChecksum;
      const length = Math.min(bytesPerChecksum - chunkOffset, buffer.length - start);
      crc = updateCrc(new Uint8Array(buffer.buffer, buffer.byteOffset + start, length), chunkOffset === 0 ? 0 : crc);
      checksums.writeUInt32BE(crc, Math.floor(position / bytesPerChecksum) * CHECKSUM_BYTES);
      start += length;
      position += length;
    }
  }
  return checksums;
}
