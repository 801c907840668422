import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { createScratchDirectory } from '../../lib/support/scratch';
import manifest from '../../package.json';
import { createCommand } from '../options';
import { createProjectFiles } from '../project-files';

const PACKAGE_ROOT = join(__dirname, '../..');

export const createInitCommand = (): Command =>
  createCommand('init', 'Create a cdktf project that deploys the platform on Docker.', 'olh init my-platform')
    .argument('<dir>', 'a directory that is new or empty')
    .action(createProject);

async function createProject(directory: string): Promise<void> {
  if (existsSync(directory) && readdirSync(directory).some((name) => name !== '.git')) {
    throw new Error(`Directory ${directory} is not empty. Nothing was written.`);
  }
  mkdirSync(directory, { recursive: true });
  const packageFile = await writeTarball(resolve(directory));
  const files = createProjectFiles(packageFile, readFileSync(join(PACKAGE_ROOT, 'main.ts'), 'utf8'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  console.log(
    `Created ${directory}. The stack is in main.ts. In that directory, run:\n\n  npm install\n  npx olh up          # on this machine\n  npx cdktf deploy    # or on Docker, with Terraform`,
  );
}

/** Packs the running version of the package, which is not on a registry. Resolves with the tarball's file name. */
async function writeTarball(outputDirectory: string): Promise<string> {
  await using scratch = await createScratchDirectory(tmpdir());
  for (const name of [...manifest.files.filter((pattern) => !pattern.startsWith('!')), 'LICENSE', 'README.md']) {
    cpSync(join(PACKAGE_ROOT, name), join(scratch.path, name), { recursive: true });
  }
  const { scripts, devDependencies, overrides, allowScripts, ...packedManifest } = manifest;
  writeFileSync(join(scratch.path, 'package.json'), JSON.stringify(packedManifest, null, 2));
  execFileSync('npm', ['pack', '--silent', '--pack-destination', outputDirectory], { cwd: scratch.path });
  return `${manifest.name}-${manifest.version}.tgz`;
}
