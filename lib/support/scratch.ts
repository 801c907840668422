import { type DisposableTempDir, mkdir, mkdtempDisposable } from 'node:fs/promises';
import { join } from 'node:path';

/** Creates a temporary directory in `parent`, which is created if missing. Disposal deletes it recursively. */
export async function createScratchDirectory(parent: string): Promise<DisposableTempDir> {
  await mkdir(parent, { recursive: true });
  return mkdtempDisposable(join(parent, 'work-'));
}
