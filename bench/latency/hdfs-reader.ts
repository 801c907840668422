import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Order } from '../../lib/order/schema';
import type { TestPipeline } from '../../test/support/test-pipeline';
import type { Probe } from './probe';

/** A process that follows orders into their files with Hadoop's own client. */
export class HdfsReader implements Disposable {
  /** Emits each line of the process's output as an event of that name. */
  private readonly output = new EventEmitter().setMaxListeners(0);

  private constructor(private readonly java: ChildProcess) {
    createInterface(java.stdout).on('line', (line) => this.output.emit(line));
    java.once('exit', (code) => {
      if (!java.killed) this.output.emit('error', new Error(`HdfsReader.java exited with status ${code}`));
    });
  }

  static async start(testPipeline: TestPipeline) {
    // The NameNode's command line has Hadoop's jars and this cluster's configuration on its class path.
    const { command, env } = testPipeline.getProcess('namenode').spec;
    const java = spawn(command[0], [...command.slice(1, -1), join(__dirname, 'HdfsReader.java')], {
      env: { ...process.env, ...env },
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const reader = new HdfsReader(java);
    await once(reader.output, 'READY');
    return reader;
  }

  get pid() {
    return this.java.pid;
  }

  /** @param getPath Returns an order's day file, or its directory of part files with a trailing slash. */
  createProbe(getPath: (order: Order) => string, pollIntervalMs: number): Probe {
    return async (order, sentAt) => {
      this.java.stdin.write(`${order.orderId} ${getPath(order)} ${sentAt} ${pollIntervalMs}\n`);
      await once(this.output, order.orderId);
    };
  }

  [Symbol.dispose]() {
    this.java.kill('SIGKILL');
  }
}
