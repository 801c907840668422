import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { HdfsClient } from '../../../lib/hdfs/client';
import { isException } from '../../../lib/hdfs/errors';
import { acceptOrder, decodeUtf8 } from '../../../lib/order/accept';
import { forEachLine, alignChunksToLines } from '../../../lib/support/lines';
import { REJECTED_ROOT } from '../../../lib/lake/schema';

/** Copies the lines of `localPath` that are not valid stored orders to `REJECTED_ROOT`, for an operator to inspect. */
export async function quarantineInvalidLines(hdfs: HdfsClient, localPath: string): Promise<void> {
  const invalidLines: Buffer[] = [];
  for await (const chunk of alignChunksToLines(createReadStream(localPath))) {
    forEachLine(chunk, (start, end) => {
      if (!isStoredOrder(chunk.subarray(start, end))) invalidLines.push(chunk.subarray(start, end + 1));
    });
  }
  const bytes = Buffer.concat(invalidLines);
  // The name is a hash of the contents, so a retried batch creates no second file.
  await hdfs.create(`${REJECTED_ROOT}/${hash('sha256', bytes).slice(0, 16)}.ndjson`, bytes).catch((error: unknown) => {
    if (!isException(error, 'FileAlreadyExistsException')) throw error;
  });
}

function isStoredOrder(line: Buffer): boolean {
  try {
    const text = decodeUtf8(line);
    const { eventId, line: storedLine } = acceptOrder(text, { receivedAt: '' });
    return text.includes(eventId) && !storedLine.includes('"receivedAt":""');
  } catch {
    return false;
  }
}
