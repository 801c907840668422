import { spawn } from 'node:child_process';

const REAPER_SCRIPT = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -KILL -- $groups';

/**
 * Kills the child process groups if this process exits without stopping them, as on SIGKILL. A detached shell reads the
 * current list of groups from a pipe, and kills them when the pipe closes.
 */
export class Reaper {
  private readonly processGroups = new Set<number>();
  private readonly shell = spawn('bash', ['-c', REAPER_SCRIPT], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });

  constructor() {
    // The pipeline can run without the reaper, so write errors are ignored.
    this.shell.stdin.on('error', () => undefined);
  }

  register(processGroup: number): void {
    this.processGroups.add(processGroup);
    this.sendProcessGroups();
  }

  unregister(processGroup: number): void {
    this.processGroups.delete(processGroup);
    this.sendProcessGroups();
  }

  close(): void {
    this.shell.stdin.end();
  }

  private sendProcessGroups(): void {
    this.shell.stdin.write(`${[...this.processGroups].map((group) => -group).join(' ')}\n`);
  }
}
