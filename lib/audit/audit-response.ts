import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';
import type { AuditLine, AuditProgress, AuditProgressLine } from '../api/audit';

const PROGRESS_INTERVAL_MS = 500;

export const toNdjsonLine = (line: AuditLine | AuditProgressLine): string => `${JSON.stringify(line)}\n`;

/**
 * Sends the result lines of an audit as NDJSON.
 * @param progressLine If given, its current state is also sent periodically, and at the end.
 */
export function sendAuditLines(
  response: Response,
  lines: AsyncIterable<AuditLine>,
  progressLine?: AuditProgressLine,
): Promise<void> {
  return pipeline(async function* () {
    const timer = progressLine && setInterval(() => response.write(toNdjsonLine(progressLine)), PROGRESS_INTERVAL_MS);
    try {
      for await (const line of lines) yield toNdjsonLine(line);
      if (progressLine) yield toNdjsonLine(progressLine);
    } finally {
      clearInterval(timer);
    }
  }, response.type('application/x-ndjson'));
}

export const createEmptyProgress = (): AuditProgress => ({ completedParts: 0, totalParts: 0, dayFileReads: 0 });
