import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface ProxiedRequest {
  /** The id of the process that sent the request. */
  appId: string;
  port: number;
  bytes: Buffer;
}

/** A request that the proxy holds. Nothing more is forwarded on its connection until it is released. */
export interface InterceptedRequest extends ProxiedRequest {
  /** Forwards the next `byteCount` bytes, and resolves when they are written. */
  forwardBytes(byteCount: number): Promise<void>;
  /** Forwards the remaining bytes, and resolves when the server responds. The app never receives the response. */
  dropResponse(isResponse?: (bytes: Buffer) => boolean): Promise<void>;
  release(): void;
  disconnect(): void;
}

interface Interceptor {
  matches: (request: ProxiedRequest) => boolean;
  resolve: (request: InterceptedRequest) => void;
}

/** A TCP proxy between the apps and the servers, which lets a test inject a fault in the middle of a request. */
export class FaultProxy {
  private interceptor: Interceptor | undefined;
  private readonly server = createServer({ noDelay: true }, (appSocket) => this.handleConnection(appSocket));

  async listen() {
    await once(this.server.listen(0, '127.0.0.1').unref(), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  interceptNext(matches: (request: ProxiedRequest) => boolean) {
    return new Promise<InterceptedRequest>((resolve) => {
      this.interceptor = { matches, resolve };
    });
  }

  private handleConnection(appSocket: Socket) {
    appSocket.on('error', () => undefined);
    appSocket.once('data', (firstChunk: Buffer) => {
      const headerEnd = firstChunk.indexOf('\n');
      const [appId, port] = firstChunk.toString('latin1', 0, headerEnd).split(' ');
      const serverSocket = connect({ host: '127.0.0.1', port: Number(port), noDelay: true });
      serverSocket.on('error', () => undefined);
      serverSocket.pipe(appSocket);
      serverSocket.on('close', () => appSocket.end());
      appSocket.on('close', () => serverSocket.end());

      const forwardChunk = (bytes: Buffer) => {
        const request = { appId, port: Number(port), bytes };
        if (!this.interceptor?.matches(request)) {
          serverSocket.write(bytes);
          return;
        }
        const { resolve } = this.interceptor;
        this.interceptor = undefined;
        appSocket.pause();
        resolve(createInterceptedRequest(request, appSocket, serverSocket));
      };
      appSocket.on('data', forwardChunk);
      if (firstChunk.length > headerEnd + 1) forwardChunk(firstChunk.subarray(headerEnd + 1));
    });
  }
}

function createInterceptedRequest(
  request: ProxiedRequest,
  appSocket: Socket,
  serverSocket: Socket,
): InterceptedRequest {
  let remainingBytes = request.bytes;
  const release = () => {
    serverSocket.write(remainingBytes);
    appSocket.resume();
  };
  return {
    ...request,
    release,
    async forwardBytes(byteCount) {
      const chunk = remainingBytes.subarray(0, byteCount);
      remainingBytes = remainingBytes.subarray(byteCount);
      await new Promise((resolve) => serverSocket.write(chunk, resolve));
    },
    dropResponse: (isResponse = () => true) =>
      new Promise((resolve) => {
        serverSocket.unpipe(appSocket);
        serverSocket
          .on('data', (bytes: Buffer) => {
            if (isResponse(bytes)) resolve();
          })
          .once('close', resolve)
          .resume();
        release();
      }),
    disconnect() {
      appSocket.destroy();
      serverSocket.end();
    },
  };
}
