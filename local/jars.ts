import envPaths from 'env-paths';
import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtempDisposable, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SetupError } from './setup-error';

const COPY_DEPENDENCIES_GOAL = 'org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies';

export const getCacheDirectory = (): string =>
  process.env.OLH_CACHE_DIR ?? envPaths('orderlakehouse', { suffix: '' }).cache;

export interface DownloadProgress {
  readonly name: string;
  readonly fileCount: number;
  readonly isFinished: boolean;
}

export interface FetchJarsOptions {
  /** Called when the download starts, after each file, and when Maven exits. */
  readonly onDownload?: (progress: DownloadProgress) => void;
  readonly signal?: AbortSignal;
}

/** Returns a directory with `artifacts` and their runtime dependencies. Downloads them unless they are cached. */
export async function fetchJars(
  name: string,
  artifacts: readonly string[],
  options: FetchJarsOptions = {},
): Promise<string> {
  const cacheDirectory = getCacheDirectory();
  const jarDirectory = join(cacheDirectory, `${name}-${hash('sha256', artifacts.join()).slice(0, 12)}`);
  if (existsSync(jarDirectory)) return jarDirectory;

  await mkdir(cacheDirectory, { recursive: true });
  await using tempDirectory = await mkdtempDisposable(`${jarDirectory}.tmp-`);
  await writeFile(join(tempDirectory.path, 'pom.xml'), renderPom(artifacts));
  await runMaven(name, tempDirectory.path, options);
  // The rename is atomic, so an interrupted download is never cached.
  await rename(join(tempDirectory.path, 'jars'), jarDirectory).catch((error: unknown) => {
    if (!existsSync(jarDirectory)) throw error;
  });
  return jarDirectory;
}

function renderPom(artifacts: readonly string[]): string {
  const renderCoordinates = (coordinates: string): string =>
    coordinates
      .split(':')
      .map((value, index) => {
        const tag = ['groupId', 'artifactId', 'version'][index] ?? 'classifier';
        return `<${tag}>${value}</${tag}>`;
      })
      .join('');
  const dependencies = artifacts.map((artifact) => `<dependency>${renderCoordinates(artifact)}</dependency>`).join('');
  return `<project><modelVersion>4.0.0</modelVersion>${renderCoordinates('orderlakehouse:jars:1')}<dependencies>${dependencies}</dependencies></project>`;
}

async function runMaven(name: string, cwd: string, { onDownload, signal }: FetchJarsOptions): Promise<void> {
  const args = [
    '--batch-mode',
    '--strict-checksums',
    COPY_DEPENDENCIES_GOAL,
    '-DincludeScope=runtime',
    '-DoutputDirectory=jars',
  ];
  const maven = spawn('mvn', args, { cwd, signal, stdio: ['ignore', 'pipe', 'pipe'] });
  const errorLines: string[] = [];
  let fileCount = 0;
  maven.once('spawn', () => {
    onDownload?.({ name, fileCount, isFinished: false });
    maven.once('close', () => onDownload?.({ name, fileCount, isFinished: true }));
  });
  createInterface(maven.stderr).on('line', (line) => errorLines.push(line));
  createInterface(maven.stdout).on('line', (line) => {
    if (line.includes('Downloaded from')) {
      fileCount++;
      onDownload?.({ name, fileCount, isFinished: false });
    }
    if (line.includes('[ERROR]')) errorLines.push(line);
  });

  await once(maven, 'close').catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    throw new SetupError(
      'Maven was not found on the PATH. It is required to download Kafka and Hadoop once. ' +
        'Install it (apt install maven, or brew install maven) and try again.',
    );
  });
  if (maven.exitCode !== 0) {
    throw new SetupError(
      `Maven could not download ${name}. Check the network, and any mirror in ~/.m2/settings.xml.\n` +
        errorLines.slice(0, 3).join('\n'),
    );
  }
}
