const TTY_INTERVAL_MS = 200;
const LOG_INTERVAL_MS = 5000;

/** Prints progress to stderr periodically until it is disposed. On a terminal, it overwrites one line. */
export class ProgressPrinter implements Disposable {
  private readonly timer = setInterval(
    () => this.printProgress(),
    process.stderr.isTTY ? TTY_INTERVAL_MS : LOG_INTERVAL_MS,
  );

  constructor(private readonly formatProgress: () => string) {}

  /** Prints a line that the progress does not overwrite. */
  printNotice(message: string): void {
    clearTerminalLine();
    process.stderr.write(`${message}\n`);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    clearTerminalLine();
  }

  private printProgress(): void {
    const { stderr } = process;
    clearTerminalLine();
    stderr.write(this.formatProgress() + (stderr.isTTY ? '\r' : '\n'));
  }
}

function clearTerminalLine(): void {
  if (process.stderr.isTTY) process.stderr.clearLine(0);
}
