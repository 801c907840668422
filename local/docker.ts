import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { SetupError } from './setup-error';

const ERROR_OUTPUT_LINES = 15;

/** Runs the `docker` command, and returns the non-empty lines of its standard output. */
export async function runDocker(...args: string[]): Promise<string[]> {
  try {
    const { stdout } = await promisify(execFile)('docker', args, { maxBuffer: Infinity });
    return stdout.split('\n').filter((line) => line !== '');
  } catch (error) {
    const { code, stdout, stderr } = error as NodeJS.ErrnoException & { stdout: string; stderr: string };
    if (code === 'ENOENT') throw new SetupError('The docker command was not found on the PATH. Install Docker.');
    const lastLines = (stdout + stderr).trim().split('\n').slice(-ERROR_OUTPUT_LINES);
    throw new SetupError(`docker ${args[0] ?? ''} failed:\n${lastLines.join('\n')}`);
  }
}
