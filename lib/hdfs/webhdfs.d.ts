declare module 'webhdfs' {
  interface Client {
    readdir(path: string, done: (error: Error | null, entries?: unknown[]) => void): void;
  }

  export function createClient(
    server: { host: string; port: string; path: string; user: string },
    requestOptions: { timeout: number; proxy: false },
  ): Client;
}
