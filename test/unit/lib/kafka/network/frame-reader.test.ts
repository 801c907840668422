import * as fc from 'fast-check';
import { createFrameReader, createReusingAllocator } from '../../../../../lib/kafka/network/frame-reader';
import { createBytesArbitrary, assertProperty } from '../../../fixtures/properties';

/** Simulates a socket that delivers at most `chunkSize` bytes per read. */
function simulateReads({ buffer, callback }, stream: Buffer, chunkSize: number) {
  let position = 0;
  while (position < stream.length) {
    const bytesRead = stream.copy(buffer(), 0, position, position + chunkSize);
    position += bytesRead;
    callback(bytesRead);
  }
}

test('frames are reassembled regardless of the read boundaries', () => {
  assertProperty(
    fc.property(
      fc.array(createBytesArbitrary(30)),
      fc.integer({ min: 1, max: 50 }),
      fc.boolean(),
      (payloads, chunkSize, reusesBuffer) => {
        const sentFrames = payloads.map((payload) => Buffer.concat([Buffer.alloc(4), payload]));
        const stream = Buffer.concat(sentFrames.flatMap((frame) => [Buffer.from([0, 0, 0, frame.length]), frame]));
        const frames = [];
        const collectFrame = (frame: Buffer) => frames.push(reusesBuffer ? Buffer.from(frame) : frame);
        simulateReads(
          createFrameReader(
            collectFrame,
            (error) => frames.push(error),
            reusesBuffer ? createReusingAllocator() : undefined,
          ),
          stream,
          chunkSize,
        );
        expect(frames).toEqual(sentFrames);
      },
    ),
  );
});

test('a response in another protocol is rejected', () => {
  const onError = jest.fn();
  simulateReads(createFrameReader(jest.fn(), onError), Buffer.from('HTTP'), 4);
  expect(onError.mock.calls[0][0].message).toMatch(/not in the Kafka protocol/);
});
