import * as fc from 'fast-check';
import { createFlexibleRequest, FlexibleReader, FlexibleWriter } from '../../../../../lib/kafka/protocol/flexible';
import { assertProperty } from '../../../fixtures/properties';

const TOPIC_ID = '000102030405060708090a0b0c0d0eff';

const parseHex = (hex: string) => Buffer.from(hex.replaceAll(' ', ''), 'hex');
const getWrittenBytes = (writer: unknown) => (writer as { buffer: Buffer }).buffer;

test.each<[string, (writer: FlexibleWriter) => unknown, string]>([
  ['a topic id', (writer) => writer.writeUuid(TOPIC_ID), TOPIC_ID],
  ['an empty array', (writer) => writer.writeEmptyArray(), '01'],
  ['a null array', (writer) => writer.writeNullArray(), '00'],
  ['structs, each with no tags', (writer) => writer.writeStructs([7, 8], (n) => writer.writeInt8(n)), '03 0700 0800'],
  ['127 structs', (writer) => writer.writeStructs(Array(127).fill(0), () => {}), `8001 ${'00'.repeat(127)}`],
])('writing %s', (_, write, hex) => {
  const writer = new FlexibleWriter();
  write(writer);
  expect(getWrittenBytes(writer)).toEqual(parseHex(hex));
});

test.each<[string, string, (reader: FlexibleReader) => unknown, unknown]>([
  ['a topic id', TOPIC_ID, (reader) => reader.readUuid(), TOPIC_ID],
  ['a string', '04 61c3a9', (reader) => reader.readCompactString(), 'aé'],
  ['a null string', '00', (reader) => reader.readCompactString(), ''],
  ['127 bytes', `8001 ${'ab'.repeat(127)}`, (reader) => reader.readCompactBytes(), Buffer.alloc(127, 0xab)],
  ['integers', '03 00000001 ffffffff', (reader) => reader.readInt32Array(), [1, -1]],
  ['a null array', '00', (reader) => reader.readStructs(() => 1), []],
  [
    'structs with tags from a newer broker',
    '03 0007 02 00 01 aa 8001 02 bbbb 0008 00',
    (reader) => reader.readStructs(() => reader.readInt16()),
    [7, 8],
  ],
])('reading %s consumes exactly its bytes', (_, hex, read, value) => {
  const reader = new FlexibleReader(parseHex(`${hex} 1234`));
  expect(read(reader)).toEqual(value);
  expect(reader.readInt16()).toBe(0x1234);
});

test('every safe integer is written and read as a big-endian int64', () => {
  const edges = fc.constantFrom(-2, -1, 0, 2 ** 31, 2 ** 32 - 1, 2 ** 32, -(2 ** 32));
  assertProperty(
    fc.property(fc.oneof(edges, fc.maxSafeInteger()), (value) => {
      const bytes = getWrittenBytes(new FlexibleWriter().writeSafeInt64(value));
      expect(bytes.readBigInt64BE()).toBe(BigInt(value));
      expect(new FlexibleReader(bytes).readSafeInt64()).toBe(value);
    }),
  );
});

test('a response that declares more items than it contains is an error', () => {
  expect(() => new FlexibleReader(parseHex('ffffffff07 00000001')).readInt32Array()).toThrow();
});

test("a flexible request writes empty tags, and skips the response's tags and throttle time", async () => {
  const api = { apiName: 'Fetch', apiKey: 1, apiVersion: 13 };
  const { request, response } = createFlexibleRequest(
    api,
    (writer) => writer.writeInt16(0x0102),
    (reader) => reader.readCompactString(),
  );
  expect(request).toMatchObject(api);
  expect(getWrittenBytes(await request.encode())).toEqual(parseHex('00 0102 00'));
  expect(await response.decode(parseHex('01 00 01 aa 000003e8 03 6f6b'))).toBe('ok');
});
