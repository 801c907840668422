import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';

const REPOSITORY_DIRECTORY = join(__dirname, '../..');

/** A temporary copy of this checkout, which tests can edit and which has separate Terraform state. */
export class Project {
  readonly directory = mkdtempSync(join(tmpdir(), 'olh-deploy-'));
  /** The environment of `cdktf`. */
  env: NodeJS.ProcessEnv = {
    ...process.env,
    NODE_ENV: undefined,
    CI: '1',
    CHECKPOINT_DISABLE: '1',
    DISABLE_VERSION_CHECK: '1',
  };

  constructor() {
    const files = execFileSync('git', ['ls-files', '-coz', '--exclude-standard'], {
      cwd: REPOSITORY_DIRECTORY,
      encoding: 'utf8',
    });
    for (const file of files
      .split('\0')
      .filter((name) => name !== '' && existsSync(join(REPOSITORY_DIRECTORY, name)))) {
      if (file !== 'node_modules') {
        cpSync(join(REPOSITORY_DIRECTORY, file), join(this.directory, file), { preserveTimestamps: true });
      }
    }
    symlinkSync(join(REPOSITORY_DIRECTORY, 'node_modules'), join(this.directory, 'node_modules'));
  }

  editFile(file: string, transform: (text: string) => string) {
    const path = join(this.directory, file);
    const original = readFileSync(path, 'utf8');
    const edited = transform(original);
    if (original === edited) throw new Error(`The edit changed nothing in ${file}`);
    writeFileSync(path, edited);
  }

  async runCdktf(...args: string[]) {
    const execution = promisify(execFile)('npx', ['cdktf', ...args], {
      cwd: this.directory,
      env: this.env,
      maxBuffer: Infinity,
    });
    const { stdout } = await execution.catch((error) => {
      const output = stripVTControlCharacters(`${error.stdout.slice(-5000)}\n${error.stderr.slice(-5000)}`);
      throw new Error(`cdktf ${args.join(' ')} failed:\n${output}`);
    });
    return stripVTControlCharacters(stdout);
  }

  deploy(...args: string[]) {
    return this.runCdktf('deploy', ...args, '--auto-approve');
  }

  destroy(...args: string[]) {
    return this.runCdktf('destroy', ...args, '--auto-approve');
  }

  remove() {
    rmSync(this.directory, { recursive: true, force: true });
  }
}
