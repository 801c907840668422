import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { getErrorMessage } from '../../lib/support/errors';
import type { OrderEntry, OrderFile } from './entry';

const MAX_REASONS = 10;

/** The orders that were rejected for one reason, as `olh import --json` prints them. */
export interface ReasonSummary {
  readonly reason: string;
  readonly firstLine: number;
  orders: number;
}

/** Counts one import file's rejected orders, and writes them to a rejects file that can be corrected and imported. */
export class RejectsWriter {
  rejectedCount = 0;
  /** The path of the rejects file, which is created on the first rejection. */
  path: string | undefined;
  /** The first `MAX_REASONS` distinct reasons. */
  readonly reasons: ReasonSummary[] = [];

  /** @param pathPrefix The rejects file's path without `.rejected.<extension>`. If undefined, no file is written. */
  constructor(
    private readonly orderFile: OrderFile,
    private readonly pathPrefix: string | undefined,
  ) {}

  add(entry: OrderEntry, reason: string): void {
    this.rejectedCount++;
    const summary = this.reasons.find((candidate) => candidate.reason === reason);
    if (summary) summary.orders++;
    else if (this.reasons.length < MAX_REASONS) this.reasons.push({ reason, firstLine: entry.line, orders: 1 });

    if (this.pathPrefix === undefined) return;
    this.path ??= this.createFile(this.pathPrefix);
    appendFileSync(this.path, entry.formatRejection(reason));
  }

  /** Never overwrites an existing rejects file, which may contain the user's corrections. */
  private createFile(pathPrefix: string): string {
    const { rejectsExtension, rejectsHeader } = this.orderFile;
    let path = `${pathPrefix}.rejected.${rejectsExtension}`;
    for (let suffix = 2; existsSync(path); suffix++) path = `${pathPrefix}.rejected-${suffix}.${rejectsExtension}`;
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, rejectsHeader, { flag: 'wx' });
    } catch (cause) {
      throw new Error(
        `Cannot create the rejects file ${path} (${getErrorMessage(cause)}). Choose another directory with --rejects.`,
        { cause },
      );
    }
    return path;
  }
}
