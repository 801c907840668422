import { crc32c } from 'node:zlib';
import * as fc from 'fast-check';
import { computeChecksums, WRITE_CHECKSUM } from '../../../../lib/hdfs/data-node/checksums';
import { type BlockPosition, createPackets, groupBuffers } from '../../../../lib/hdfs/data-node/packets';
import { assertProperty } from '../../fixtures/properties';

const CHUNK_BYTES = 512;

const buffersArbitrary = fc.array(
  fc
    .tuple(fc.oneof(fc.nat(1100), fc.nat(150_000)), fc.uint8Array({ minLength: 3, maxLength: 7 }))
    .map(([length, pattern]) => Buffer.alloc(length, pattern)),
  { maxLength: 4 },
);

test('checksums depend only on the concatenation of the buffers', () => {
  assertProperty(
    fc.property(buffersArbitrary, (buffers) => {
      const bytes = Buffer.concat(buffers);
      const expected = Buffer.alloc(Math.ceil(bytes.length / CHUNK_BYTES) * 4);
      for (let index = 0; index * 4 < expected.length; index++) {
        expected.writeUInt32BE(crc32c(bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES)), index * 4);
      }
      return computeChecksums(buffers, WRITE_CHECKSUM).equals(expected);
    }),
  );
});

test("packets follow a DataNode's alignment rules, and append exactly the written bytes", () => {
  assertProperty(
    fc.property(fc.nat(1100), fc.array(buffersArbitrary, { maxLength: 4 }), (initialLength, writes) => {
      let replica = Buffer.alloc(initialLength, 'x');
      let position: BlockPosition = { length: initialLength, partialChunk: undefined };
      const expected = Buffer.concat([replica, ...writes.flat()]);
      for (const buffers of writes) {
        const { packets, end } = createPackets(position, buffers);
        for (const { offsetInBlock, data } of packets) {
          const bytes = Buffer.concat(data);
          const chunkOffset = offsetInBlock % CHUNK_BYTES;
          expect(offsetInBlock).toBeLessThanOrEqual(replica.length);
          expect(chunkOffset === 0 || chunkOffset + bytes.length <= CHUNK_BYTES).toBe(true);
          replica = Buffer.concat([replica.subarray(0, offsetInBlock), bytes]);
        }
        // The caller may reuse its buffers after a write.
        for (const buffer of buffers) buffer.fill(0);
        position = end;
      }
      expect([position.length, replica.equals(expected)]).toEqual([expected.length, true]);
    }),
  );
});

test('groupBuffers splits only a buffer that exceeds the limit', () => {
  const groups = groupBuffers(
    ['ab', 'c', 'de', '', 'fghijk', 'l'].map((text) => Buffer.from(text)),
    4,
  );
  expect(groups.map((group) => group.join('|'))).toEqual(['ab|c', 'de', 'fghi', 'jk|l']);
});
