import { createReadStream, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { getErrorMessage } from '../../lib/support/errors';
import { formatCount } from '../../lib/support/format';
import { createScratchDirectory } from '../../lib/support/scratch';
import { KIB } from '../../lib/support/units';
import { sanitizeText } from '../output';
import { ProgressPrinter } from '../progress';
import type { ParseOptions } from './entry';
import { openOrderFile } from './order-file';
import { type ReasonSummary, RejectsWriter } from './rejects';
import { type OrderRouter, OrderUploader } from './uploader';

const CHUNK_BYTES = 256 * KIB;

export interface ImportFileOptions extends ParseOptions {
  readonly encoding: string;
  /**
   * The directory for the rejects file.
   * @default the input file's directory
   */
  readonly rejects?: string;
  readonly dryRun?: boolean;
}

/** One file's result, as `olh import --json` prints it. */
export interface ImportResult {
  readonly file: string;
  readonly imported: number;
  readonly rejected: number;
  readonly rejectsFile?: string;
  readonly reasons: readonly ReasonSummary[];
  /** The error that stopped the import before the end of the file. */
  readonly failure?: string;
}

/**
 * Imports one file. A read or upload error is returned in `failure`, so that the caller can continue with other files.
 * @param path `-` means standard input.
 */
export async function importFile(path: string, router: OrderRouter, options: ImportFileOptions): Promise<ImportResult> {
  await using scratchDirectory = await createScratchDirectory(tmpdir());
  let uploader: OrderUploader | undefined;
  let rejectsWriter: RejectsWriter | undefined;
  let failure: string | undefined;
  let isPaced = false;

  const input = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  using progress = new ProgressPrinter(() => {
    const fileBytes = path === '-' ? 0 : (statSync(path, { throwIfNoEntry: false })?.size ?? 0);
    const percentRead = fileBytes > 0 ? `${Math.floor((100 * input.bytesRead) / fileBytes)}% read, ` : '';
    return `${sanitizeText(path)}: ${percentRead}${formatCount(uploader?.importedCount ?? 0)} orders${isPaced ? ', paced' : ''}`;
  });
  const reportPacing = (detail: string): void => {
    if (!isPaced)
      progress.printNotice(
        sanitizeText(
          `${path}: The import is being paced, and continues automatically. The server responded: ${detail}`,
        ),
      );
    isPaced = true;
  };
  // The scratch directory holds a copy of the orders, so it must be deleted even if a signal ends the process.
  const handleSignal = (signal: NodeJS.Signals): void => {
    rmSync(scratchDirectory.path, { recursive: true, force: true });
    process.kill(process.pid, signal);
  };
  process.once('SIGINT', handleSignal).once('SIGTERM', handleSignal);

  try {
    const file = await openOrderFile(input, options, scratchDirectory.path);
    rejectsWriter = new RejectsWriter(file, options.dryRun ? undefined : getRejectsPathPrefix(path, options.rejects));
    uploader = new OrderUploader(router, rejectsWriter, reportPacing);
    await uploader.upload(file.entries);
  } catch (error) {
    failure = getErrorMessage(error);
  }

  process.off('SIGINT', handleSignal).off('SIGTERM', handleSignal);
  input.destroy();
  return {
    file: path,
    imported: uploader?.importedCount ?? 0,
    rejected: rejectsWriter?.rejectedCount ?? 0,
    rejectsFile: rejectsWriter?.path,
    reasons: rejectsWriter?.reasons ?? [],
    failure,
  };
}

function getRejectsPathPrefix(inputPath: string, directory = dirname(inputPath)): string {
  if (inputPath === '-') return join(directory, 'stdin');
  return join(directory, basename(inputPath).replace(/(\.rejected(-\d+)?)?(\.[a-z]+)?(\.gz)?$/i, ''));
}
