import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtempDisposable, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getCacheDirectory } from '../../local/jars';

/** Release 0.1.0. */
export const RELEASED_COMMIT = '9007c0085b21b5382525d5c7467028a49495d878';
export const REPOSITORY_DIRECTORY = join(__dirname, '../..');

const runCommand = promisify(execFile);

/** Builds `commit` with its own lockfile, and resolves with the build directory. The build is cached. */
export async function buildRelease(commit: string) {
  const cacheDirectory = getCacheDirectory();
  const releaseDirectory = join(cacheDirectory, `release-${commit}`);
  if (existsSync(releaseDirectory)) return releaseDirectory;

  await mkdir(cacheDirectory, { recursive: true });
  await using temporary = await mkdtempDisposable(`${releaseDirectory}.tmp-`);
  const archive = join(temporary.path, 'source.tar');
  const buildDirectory = join(temporary.path, 'source');
  await runCommand('git', ['archive', '--prefix=source/', `--output=${archive}`, commit], {
    cwd: REPOSITORY_DIRECTORY,
  }).catch((cause) => {
    throw new Error(`Could not read commit ${commit}. In a shallow clone, run git fetch --unshallow`, { cause });
  });
  await runCommand('tar', ['-xf', archive, '-C', temporary.path]);
  for (const args of [
    ['ci', '--include=dev', '--no-audit', '--no-fund'],
    ['run', 'build'],
  ]) {
    await runCommand('npm', [...args, '--prefix', buildDirectory], { cwd: buildDirectory });
  }
  // The rename is atomic, so an interrupted build is never cached.
  await rename(buildDirectory, releaseDirectory).catch((error) => {
    if (!existsSync(releaseDirectory)) throw error;
  });
  return releaseDirectory;
}
