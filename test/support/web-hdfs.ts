import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { createClient } from 'webhdfs';

const REQUEST_TIMEOUT_MS = 8000;

/** A WebHDFS client that shares no code with the product's client. */
export class WebHdfs {
  constructor(private readonly nameNodes: readonly string[]) {}

  async findActiveNameNode() {
    return Promise.any(
      this.nameNodes.map(async (url) => {
        const response = await fetch(`${url}/isActive`, { signal: AbortSignal.timeout(5000) });
        await response.arrayBuffer();
        if (!response.ok) throw new Error(`${url} is not active`);
        return url;
      }),
    );
  }

  async readFile(path: string) {
    return (await this.sendRequest('GET', path, 'OPEN')).toString();
  }

  /** Returns the length that the NameNode reports, which can lag while the file is open. */
  async getLength(path: string): Promise<number> {
    return JSON.parse(String(await this.sendRequest('GET', path, 'GETFILESTATUS'))).FileStatus.length;
  }

  async listBlocks(path: string): Promise<{ offset: number; length: number; names: string[]; corrupt: boolean }[]> {
    return JSON.parse(String(await this.sendRequest('GET', path, 'GETFILEBLOCKLOCATIONS'))).BlockLocations
      .BlockLocation;
  }

  /** Truncating beyond the end changes nothing, and the exception shows whether the file is open. */
  async isFileOpen(path: string) {
    const error = await this.sendRequest('POST', path, 'TRUNCATE', { newlength: Number.MAX_SAFE_INTEGER }).catch(
      String,
    );
    if (error.includes('HadoopIllegalArgumentException')) return false;
    if (error.includes('AlreadyBeingCreatedException')) return true;
    throw new Error(String(error));
  }

  /** Lists the files under `directory` recursively, through the webhdfs package. */
  async listFiles(directory: string): Promise<string[]> {
    const { hostname: host, port } = new URL(await this.findActiveNameNode());
    const client = createClient({ host, port, path: '/webhdfs/v1', user: 'hadoop' }, { timeout: 10_000, proxy: false });
    const listRecursively = async (parent: string): Promise<string[]> => {
      const paths = [];
      for (const { pathSuffix, type } of await promisify(client.readdir.bind(client))(parent)) {
        const path = `${parent}/${pathSuffix}`;
        paths.push(...(type === 'FILE' ? [path] : await listRecursively(path)));
      }
      return paths;
    };
    return listRecursively(directory);
  }

  async sendRequest(method: string, path: string, operation: string, parameters: object = {}, body?: string) {
    const query = new URLSearchParams({ op: operation, 'user.name': 'hadoop', ...parameters });
    const response = await sendHttpRequest(method, `${await this.findActiveNameNode()}/webhdfs/v1${path}?${query}`);
    if (response.status !== 307 || !response.location) return response.body;
    return (await sendHttpRequest(method, response.location, body)).body;
  }

  async readJmxBean(bean: string, nameNode?: string) {
    const response = await fetch(
      `${nameNode ?? (await this.findActiveNameNode())}/jmx?qry=Hadoop:service=NameNode,name=${bean}`,
    );
    return (await response.json()).beans[0];
  }
}

function sendHttpRequest(method: string, url: string, body?: string) {
  return new Promise<{ status?: number; location?: string; body: Buffer }>((resolve, reject) => {
    request(url, { method, agent: false, timeout: REQUEST_TIMEOUT_MS }, (response) => {
      const { statusCode: status = 0, headers } = response;
      buffer(response).then((bytes) => {
        if (status < 400) resolve({ status, location: headers.location, body: bytes });
        else reject(new Error(`${method} ${url} returned status ${status}: ${bytes}`));
      }, reject);
    })
      .on('timeout', function () {
        this.destroy(new Error(`${method} ${url} timed out after ${REQUEST_TIMEOUT_MS} ms`));
      })
      .on('error', reject)
      .end(body);
  });
}
