import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { TestPipeline } from '../support/test-pipeline';

const RESPONSE_PREFIX = 'RESPONSE ';

/** Starts Spark and deltalake on a pipeline's table. engines.py defines the operations. */
export function startEngines(python: string, pipeline: TestPipeline) {
  const table = `hdfs://127.0.0.1:${pipeline.getProcess('namenode').spec.endpoints[0].port}/lake/orders`;
  const child = spawn(python, [join(__dirname, 'engines.py'), table], {
    cwd: pipeline.dataDirectory,
    env: { ...process.env, HADOOP_USER_NAME: 'hadoop' },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async runOperation(operation: string, argument?: string) {
      child.stdin.write(`${JSON.stringify({ operation, argument })}\n`);
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        if (!line.value.startsWith(RESPONSE_PREFIX)) continue;
        const { result, error } = JSON.parse(line.value.slice(RESPONSE_PREFIX.length));
        if (error) throw new Error(`${operation} failed: ${error}`);
        return result;
      }
      throw new Error(`engines.py exited during ${operation}`);
    },
    stop: () => child.stdin.end(),
  };
}
