import { type ChildProcess, spawn } from 'node:child_process';
import { openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fetchJars } from '../../local/jars';
import { prepareSpark } from '../../test/interop/spark-home';
import type { Order } from '../../lib/order/schema';
import type { TestPipeline } from '../../test/support/test-pipeline';
import type { Sink } from '../support/sink';
import type { QueryRunner } from '../support/verify';

const CONNECTOR = 'org.apache.spark:spark-sql-kafka-0-10_2.13:4.2.0';

const TUNING = {
  'spark.ui.enabled': 'false',
  'spark.driver.host': '127.0.0.1',
  'spark.driver.extraJavaOptions': '-XX:+UseParallelGC',
  'spark.network.timeout': '3600s',
  // By default, closing a file sleeps for 400 ms whenever the DataNode has not yet reported its last block.
  'spark.hadoop.dfs.client.block.write.locateFollowingBlock.initial.delay.ms': '10',
  'spark.hadoop.dfs.client.block.write.locateFollowingBlock.retries': '10',
  'spark.kafka.consumer.cache.capacity': '4096',
  'spark.kafka.consumer.cache.timeout': '1h',
  'spark.sql.shuffle.partitions': '2',
  'spark.sql.session.timeZone': 'UTC',
  'spark.sql.streaming.numRecentProgressUpdates': '1000',
};

/** Smaller heaps are used to measure memory, and do not load Delta Lake. */
export const FULL_HEAP_MB = 2048;

const DELTA = {
  'spark.databricks.delta.snapshotPartitions': '2',
  'spark.sql.extensions': 'io.delta.sql.DeltaSparkSessionExtension',
  'spark.sql.catalog.spark_catalog': 'org.apache.spark.sql.delta.catalog.DeltaCatalog',
};

/** Returns the cluster's own HDFS client settings. */
function getHdfsSettings(testPipeline: TestPipeline) {
  const properties = testPipeline
    .getProcess('namenode')
    .spec.files['core-site.xml'].matchAll(
      /<name>(fs\.defaultFS|dfs\.client\..*?|dfs\.replication|io\.file\.buffer\.size)<\/name>\s*<value>(.*?)<\/value>/g,
    );
  return Object.fromEntries(properties.map(([, name, value]) => [`spark.hadoop.${name}`, value]));
}

export class Spark implements Sink {
  /** The process ID of the JVM. */
  pid: number;
  private readonly responseLines: AsyncIterator<string>;

  private constructor(
    private readonly python: ChildProcess,
    private readonly logFile: string,
    readonly root: string,
  ) {
    this.responseLines = createInterface(python.stdout)[Symbol.asyncIterator]();
  }

  static async withSession<T>(testPipeline: TestPipeline, heapMb: number, work: (spark: Spark) => Promise<T>) {
    const { python } = await prepareSpark();
    const jarDirectory = await fetchJars('spark-kafka', [CONNECTOR]);
    const jars = readdirSync(jarDirectory)
      .filter((name) => /kafka|commons-pool2/.test(name))
      .map((name) => join(jarDirectory, name));
    const config = {
      ...TUNING,
      ...(heapMb >= FULL_HEAP_MB && DELTA),
      ...getHdfsSettings(testPipeline),
      'spark.driver.memory': `${heapMb}m`,
      'spark.driver.extraClassPath': jars.join(':'),
      'spark.local.dir': testPipeline.dataDirectory,
    };
    const logFile = join(testPipeline.dataDirectory, 'logs', 'spark.log');
    const child = spawn(python, [join(__dirname, 'spark.py'), JSON.stringify(config)], {
      cwd: testPipeline.dataDirectory,
      env: { ...process.env, HADOOP_USER_NAME: 'hadoop', SPARK_LOCAL_IP: '127.0.0.1' },
      stdio: ['pipe', 'pipe', openSync(logFile, 'w')],
    });
    const spark = new Spark(child, logFile, `/spark/${child.pid}`);
    try {
      spark.pid = await spark.sendCommand('get_pid');
      return await work(spark);
    } finally {
      if (spark.pid) spark.signal('SIGKILL');
      child.kill('SIGKILL');
    }
  }

  async sendCommand(...command: unknown[]) {
    if (this.pid) this.signal('SIGCONT');
    this.python.stdin.write(`${JSON.stringify(command)}\n`);
    for (let next = await this.responseLines.next(); !next.done; next = await this.responseLines.next()) {
      if (next.value.startsWith('RESPONSE ')) return JSON.parse(next.value.slice('RESPONSE '.length));
    }
    throw new Error(`Spark has failed:\n${readFileSync(this.logFile, 'utf8').slice(-3000)}`);
  }

  readonly runQuery: QueryRunner = (sql) => this.sendCommand('run_sql', sql);

  /** Returns the directory to which `start_ingestion` writes `order`, with a trailing slash. */
  readonly getDirectory = ({ regionId, businessId, stateId, orderTime }: Order) => {
    const [year, month, day] = orderTime.slice(0, 10).split('-');
    return `${this.root}/regionId=${regionId}/businessId=${businessId}/stateId=${stateId}/y=${year}/m=${month}/d=${day}/`;
  };

  catchUp(total: number): Promise<number> {
    return this.sendCommand('wait_until_written', total);
  }

  suspend() {
    this.signal('SIGSTOP');
  }

  private signal(signal: NodeJS.Signals) {
    try {
      process.kill(this.pid, signal);
    } catch {
      // The JVM ran out of memory and exited. The next command reports the failure.
    }
  }
}
