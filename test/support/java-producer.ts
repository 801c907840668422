import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fetchJars } from '../../local/jars';
import { findJava } from '../../local/java';
import { MAVEN_ARTIFACTS } from '../../topology/versions';

export interface JavaRecord {
  value: Buffer | string | null;
  key?: string;
  mode?: 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd' | 'commit' | 'abort';
}

/** Produces `records` with Kafka's Java client, and resolves with each record's partition. */
export async function produceWithJava(brokers: string[], topic: string, records: JavaRecord[]) {
  const classPath = join(await fetchJars('kafka', MAVEN_ARTIFACTS.kafka), '*');
  const execution = promisify(execFile)(findJava(), [
    '-cp',
    classPath,
    join(__dirname, 'Produce.java'),
    brokers.join(),
    topic,
  ]);
  const lines = records.map(
    ({ mode = 'none', key = '110022', value }) =>
      `${mode} ${key} ${value === null ? '-' : Buffer.from(value).toString('base64')}\n`,
  );
  execution.child.stdin?.end(lines.join(''));
  return (await execution).stdout.match(/^\d+$/gm)?.map(Number);
}
