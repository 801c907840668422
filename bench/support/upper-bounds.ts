import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { HdfsClient } from '../../lib/hdfs/client';
import { forEachConcurrently } from '../../lib/support/async';
import { fetchJars } from '../../local/jars';
import { findJava } from '../../local/java';
import type { PlatformAddresses } from '../../test/support/platform';
import { KAFKA_VERSION } from '../../topology/versions';
import type { Backlog } from './backlog';
import { measureSeconds } from './process';
import { formatMeasurement } from './benchmark';

/** Measures the raw Kafka read and HDFS write throughput for these orders, without any processing. */
export async function measureUpperBounds({ brokers, nameNodes }: PlatformAddresses, backlog: Backlog) {
  const classPath = join(await fetchJars('kafka-tools', [`org.apache.kafka:kafka-tools:${KAFKA_VERSION}`]), '*');
  const toolArgs = [
    '--bootstrap-server',
    brokers.join(),
    '--include',
    '[0-9]{9}',
    '--num-records',
    String(backlog.total),
    '--timeout',
    '60000',
  ];
  const { stdout } = await promisify(execFile)(findJava(), [
    '-cp',
    classPath,
    'org.apache.kafka.tools.ConsumerPerformance',
    ...toolArgs,
  ]);
  const readRate = Number(/([\d.]+)\s*$/.exec(stdout)[1]);

  const hdfs = new HdfsClient(nameNodes, 'hadoop');
  const newline = Buffer.from('\n');
  const files = [...Map.groupBy(backlog.orders, ({ businessId, stateId }) => `/plain/${businessId}/${stateId}`)].map(
    ([path, orders]) => ({
      path,
      bytes: Buffer.concat(orders.flatMap(({ line }) => [line, newline])),
    }),
  );
  const seconds = await measureSeconds(() =>
    forEachConcurrently(files, 8, ({ path, bytes }) => hdfs.create(path, bytes)),
  );
  return [
    `upper bounds, in orders per second: Kafka's consumer test ${formatMeasurement(readRate)}, plain writes to HDFS ${formatMeasurement(backlog.count / seconds)}`,
  ];
}
