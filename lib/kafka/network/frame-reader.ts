import type { OnReadOpts } from 'node:net';

const LENGTH_PREFIX_BYTES = 4;
/** Every response starts with a 4-byte correlation id. */
const MIN_FRAME_BYTES = 4;
/** Exceeds any response that this client requests, but not another protocol's first bytes, read as a length. */
const MAX_FRAME_BYTES = 2 ** 28;

export type BufferAllocator = (length: number) => Buffer;

/** Creates an allocator that reuses one buffer, so each response overwrites the previous one. */
export function createReusingAllocator(): BufferAllocator {
  let sharedBuffer = Buffer.alloc(0);
  return (length) => {
    if (length > sharedBuffer.length) sharedBuffer = Buffer.allocUnsafe(length * 2);
    return sharedBuffer.subarray(0, length);
  };
}

/**
 * Creates a socket's `onread` option, which reads each length-prefixed response directly into a buffer of its size.
 * kafkajs's reader would allocate twice as many bytes.
 */
export function createFrameReader(
  onFrame: (frame: Buffer) => void,
  onError: (error: unknown) => void,
  allocateBuffer: BufferAllocator = (length) => Buffer.allocUnsafe(length),
): OnReadOpts {
  const lengthPrefix = Buffer.alloc(LENGTH_PREFIX_BYTES);
  let target: Buffer = lengthPrefix;
  let filledBytes = 0;

  /** Alternates between reading a length prefix and reading the frame that follows it. */
  function advanceTarget(): void {
    const completed = target;
    target = lengthPrefix;
    filledBytes = 0;
    if (completed !== lengthPrefix) return onFrame(completed);
    const length = lengthPrefix.readInt32BE();
    if (length < MIN_FRAME_BYTES || length > MAX_FRAME_BYTES) {
      throw new Error(
        `the response is not in the Kafka protocol: expected a frame length of ${MIN_FRAME_BYTES} to ${MAX_FRAME_BYTES}, got ${length}`,
      );
    }
    target = allocateBuffer(length);
  }

  return {
    buffer: () => target.subarray(filledBytes),
    callback(bytesRead) {
      try {
        filledBytes += bytesRead;
        if (filledBytes === target.length) advanceTarget();
      } catch (error) {
        onError(error);
      }
      return true;
    },
  };
}
