import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { toError } from '../support/errors';
import { Problem } from './problem';

// Express's body parser is not used: it reads a rejected body to its end before it responds, and a body may never end.

const IDLE_TIMEOUT_MS = 10_000;
const DISCARD_TIMEOUT_MS = 500;
/** Gives the client time to read the error response before its connection is reset. */
const SOCKET_DESTROY_DELAY_MS = 2000;

/** Reads and decompresses the body. It stops at the first chunk that exceeds `maxBytes`, or when `onBytes` throws. */
export function readBody(
  request: IncomingMessage,
  maxBytes: number,
  onBytes?: (byteCount: number) => void,
): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip') {
    throw new Problem(415, `Content-Encoding must be identity or gzip; got ${encoding}.`);
  }
  if (Number(request.headers['content-length']) > maxBytes) throw createTooLargeProblem(maxBytes);

  if (request.destroyed) throw createPrematureCloseProblem();

  return new Promise((resolve, reject) => {
    const gunzip = encoding === 'gzip' ? request.pipe(createGunzip()) : undefined;
    const source = gunzip ?? request;
    const idleTimer = setTimeout(
      () =>
        handleError(
          new Problem(408, `No body data was received for ${IDLE_TIMEOUT_MS / 1000} seconds. Nothing was stored.`),
        ),
      IDLE_TIMEOUT_MS,
    );
    const chunks: Buffer[] = [];
    let totalBytes = 0;

    function handleChunk(chunk: Buffer): void {
      try {
        totalBytes += chunk.length;
        if (totalBytes > maxBytes) throw createTooLargeProblem(maxBytes);
        onBytes?.(chunk.length);
        chunks.push(chunk);
        idleTimer.refresh();
      } catch (error) {
        handleError(toError(error));
      }
    }

    function handleEnd(): void {
      clearTimeout(idleTimer);
      resolve(Buffer.concat(chunks.splice(0)));
    }

    function handleError(error: Error): void {
      clearTimeout(idleTimer);
      source.off('data', handleChunk).off('end', handleEnd);
      request.unpipe();
      gunzip?.destroy();
      chunks.length = 0;
      reject(error);
    }

    source.on('data', handleChunk).on('end', handleEnd);
    request.on('error', () => handleError(createPrematureCloseProblem()));
    gunzip?.on('error', () =>
      handleError(
        new Problem(400, 'The body is not valid gzip.', { errors: [{ field: '', message: 'is not valid gzip' }] }),
      ),
    );
  });
}

/** Briefly drains a rejected body, because many clients read the response only after sending the whole request. */
export async function discardBody(request: IncomingMessage): Promise<void> {
  if (request.complete) return;
  await finished(request.resume(), { signal: AbortSignal.timeout(DISCARD_TIMEOUT_MS) }).catch(() => {
    setTimeout(() => {
      if (!request.complete) request.socket.destroy();
    }, SOCKET_DESTROY_DELAY_MS);
  });
}

const createPrematureCloseProblem = (): Problem => new Problem(400, 'The connection closed before the body ended.');

function createTooLargeProblem(maxBytes: number): Problem {
  return new Problem(
    413,
    `The body is larger than ${maxBytes / 1024} KiB uncompressed, which is the limit of this endpoint.`,
  );
}
