import { connect, type Socket } from 'node:net';
import { getErrorMessage } from '../../support/errors';
import { HdfsError } from '../errors';
import type { Message } from './message';

const CONNECT_TIMEOUT_MS = 2000;
const VARINT_CONTINUATION_BIT = 0x80;

/** A TCP connection that is read in exact byte counts. Reads must not overlap. It does not keep the process alive. */
export class Connection {
  private readonly socket: Socket;
  private failure: HdfsError | undefined;
  private onReadable: (() => void) | undefined;

  /** @param address `host:port` */
  constructor(readonly address: string) {
    const { hostname: host, port } = new URL(`tcp://${address}`);
    const connectTimer = setTimeout(() => this.destroy('the connection timed out'), CONNECT_TIMEOUT_MS);
    this.socket = connect({ host, port: Number(port), noDelay: true })
      .unref()
      .on('connect', () => clearTimeout(connectTimer))
      .on('readable', () => this.onReadable?.())
      .on('error', (error) => this.destroy(getErrorMessage(error)))
      .on('close', () => {
        clearTimeout(connectTimer);
        this.destroy();
      });
  }

  get isOpen(): boolean {
    return this.failure === undefined;
  }

  /** Sends `chunks` in one system call. The next read reports any failure. */
  write(chunks: readonly Uint8Array[]): void {
    this.socket.cork();
    for (const chunk of chunks) this.socket.write(chunk);
    this.socket.uncork();
  }

  /** @param timeoutMs Destroys the connection if no byte arrives for this long. @default no timeout */
  async read(byteCount: number, timeoutMs?: number): Promise<Buffer> {
    if (byteCount === 0) return Buffer.alloc(0);
    for (;;) {
      if (this.failure) throw this.failure;
      const bytes = this.socket.read(byteCount) as Buffer | null;
      if (bytes?.length === byteCount) return bytes;
      // A stream returns fewer bytes than requested only at its end.
      if (bytes) this.destroy();
      else await this.waitUntilReadable(timeoutMs);
    }
  }

  /** Reads a message that has a varint length prefix. */
  async readMessage<Value>(message: Message<Value>, timeoutMs: number): Promise<Value> {
    let length = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = (await this.read(1, timeoutMs)).readUInt8();
      length |= (byte & ~VARINT_CONTINUATION_BIT) << shift;
      if (byte < VARINT_CONTINUATION_BIT) return message.decode(await this.read(length, timeoutMs));
    }
  }

  /** Fails the current and every later read with `reason`. */
  destroy(reason = 'the connection was closed'): void {
    this.failure ??= new HdfsError(`HDFS at ${this.address}: ${reason}`);
    this.socket.destroy();
    this.onReadable?.();
  }

  private async waitUntilReadable(timeoutMs: number | undefined): Promise<void> {
    const timer = timeoutMs && setTimeout(() => this.destroy(`no response within ${timeoutMs} ms`), timeoutMs);
    await new Promise<void>((resolve) => {
      this.onReadable = resolve;
    });
    clearTimeout(timer);
  }
}
