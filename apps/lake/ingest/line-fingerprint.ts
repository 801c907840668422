import { crc32 } from 'node:zlib';
import { NEWLINE } from '../../../lib/support/lines';
import { MIB } from '../../../lib/support/units';

/** Greater than `MAX_LINE_BYTES`, and small enough that an encoded fingerprint is a safe integer. */
const MAX_FINGERPRINT_BYTES = MIB;
const CHECKSUM_RANGE = 2 ** 32;

/**
 * Identifies the last line that was read from a day file. A truncated file keeps its `fileId` and can grow back to any
 * length, so only its contents show that a stored offset is no longer valid.
 */
export interface LineFingerprint {
  /** Includes the newline. */
  readonly byteLength: number;
  readonly checksum: number;
}

/** @param lines Must end with a newline. */
export function computeLastLineFingerprint(lines: Buffer): LineFingerprint {
  const start = lines.subarray(0, -1).lastIndexOf(NEWLINE) + 1;
  const line = lines.subarray(Math.max(start, lines.length - MAX_FINGERPRINT_BYTES));
  return { byteLength: line.length, checksum: crc32(line) };
}

export const startsWithLine = (bytes: Buffer, { byteLength, checksum }: LineFingerprint): boolean =>
  bytes.length >= byteLength && crc32(bytes.subarray(0, byteLength)) === checksum;

/** Packs a fingerprint into one integer, which is all that a `txn` action can store. */
export const encodeFingerprint = ({ byteLength, checksum }: LineFingerprint): number =>
  byteLength * CHECKSUM_RANGE + checksum;

export const decodeFingerprint = (encoded: number): LineFingerprint => ({
  byteLength: Math.floor(encoded / CHECKSUM_RANGE),
  checksum: encoded % CHECKSUM_RANGE,
});
