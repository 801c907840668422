import type { DownloadProgress } from '../local/jars';

const CLEAR_LINE = '\r\x1b[K';

/** Prints a Maven download's progress as one line. On a terminal, the file count is updated in place. */
export function printDownloadProgress({ name, fileCount, isFinished }: DownloadProgress): void {
  const message = `Downloading ${name} with Maven. This happens once.`;
  if (process.stderr.isTTY) process.stderr.write(`${CLEAR_LINE}${message} ${fileCount} files${isFinished ? '\n' : ''}`);
  else if (fileCount === 0 && !isFinished) console.error(message);
}
