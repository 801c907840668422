// Bundles the package's exports, the CLI and each app into dist/. With --types, it also writes the package's declarations.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type BuildOptions, buildSync } from 'esbuild';

const SOURCE_DIRECTORIES = ['apps', 'cli', 'lib', 'local', 'scripts', 'stacks', 'topology', 'web'];

/** `npx olh` rebuilds on every run, possibly while a running pipeline restarts an app from these files. */
function writeAtomically(path: string, contents: Uint8Array): void {
  if (existsSync(path) && readFileSync(path).equals(contents)) return;
  mkdirSync(dirname(path), { recursive: true });
  const temporaryPath = `${path}.${process.pid}`;
  writeFileSync(temporaryPath, contents, { mode: 0o755 });
  renameSync(temporaryPath, path);
}

function writeBundles(options: BuildOptions): void {
  for (const { path, contents } of buildSync({ bundle: true, ...options, write: false }).outputFiles) {
    writeAtomically(path, contents);
  }
}

function buildAllBundles(): void {
  const apps = readdirSync('apps');
  writeBundles({
    entryPoints: [
      'index.ts',
      'lib/consumer/index.ts',
      'cli/main.ts',
      'apps/console/worker.ts',
      ...apps.map((app) => `apps/${app}/main.ts`),
    ],
    outdir: 'dist',
    outbase: '.',
    platform: 'node',
    target: 'node26',
    // An older Node must be able to parse the CLI, in order to run its version check.
    supported: { using: false },
    // The webhdfs package does not parse in strict mode, which tsconfig.json would turn on for the whole bundle.
    tsconfigRaw: {},
    external: ['@duckdb/node-bindings-*', 'cdktf', 'constructs', '@cdktf/*'],
  });
  writeBundles({
    entryPoints: ['web/main.tsx', 'web/style.css'].map((path) => ({ in: path, out: 'web' })),
    outdir: 'dist/apps/console',
    minify: true,
    target: 'es2023',
  });
  writeAtomically('dist/apps/console/index.html', readFileSync('web/index.html'));
  for (const app of apps) writeAtomically(`dist/apps/${app}/Dockerfile`, readFileSync('stacks/app.Dockerfile'));
}

function writeTypes(): void {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'scripts/tsconfig.types.json'], {
    stdio: 'inherit',
  });
}

const inputFiles = [
  'index.ts',
  'package.json',
  'tsconfig.json',
  'node_modules/.package-lock.json',
  ...SOURCE_DIRECTORIES.flatMap((directory) =>
    readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name)),
  ),
];
const inputFingerprint = inputFiles
  .map((file) => `${file} ${statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0}`)
  .join('\n');

function buildIfStale(stampPath: string, build: () => void): void {
  if (existsSync(stampPath) && readFileSync(stampPath, 'utf8') === inputFingerprint) return;
  build();
  writeFileSync(stampPath, inputFingerprint);
}

buildIfStale('dist/bundles.stamp', buildAllBundles);
if (process.argv.includes('--types')) buildIfStale('dist/types.stamp', writeTypes);
