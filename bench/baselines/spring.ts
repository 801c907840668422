import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { join } from 'node:path';
import { fetchJars } from '../../local/jars';
import { findJava } from '../../local/java';
import { SAMPLE_ORDER } from '../../lib/order/schema';
import { waitUntil } from '../../test/support/wait-until';
import { requestJson } from '../../test/support/http';
import { findFreePortBase, type TestPipeline } from '../../test/support/test-pipeline';

const STARTERS = ['webmvc', 'validation', 'kafka'].map(
  (name) => `org.springframework.boot:spring-boot-starter-${name}:4.2.0`,
);

const TUNING = {
  'server.address': '127.0.0.1',
  'server.tomcat.max-keep-alive-requests': -1,
  'logging.level.root': 'error',
  'spring.main.banner-mode': 'off',
  'spring.kafka.producer.acks': 'all',
  'spring.kafka.producer.batch-size': '256KB',
  'spring.kafka.producer.properties.linger.ms': 1,
  'spring.kafka.producer.value-serializer': 'org.apache.kafka.common.serialization.ByteArraySerializer',
};

export async function withSpringService<T>(
  testPipeline: TestPipeline,
  work: (service: { url: string; pid: number }) => Promise<T>,
) {
  const java = findJava();
  const classDirectory = join(testPipeline.dataDirectory, 'spring');
  const classPath = `${classDirectory}:${join(await fetchJars('spring', STARTERS), '*')}`;
  execFileSync(
    `${java}c`,
    ['-parameters', '-proc:none', '-cp', classPath, '-d', classDirectory, join(__dirname, 'Intake.java')],
    { stdio: 'inherit' },
  );
  const port = await findFreePortBase();
  const settings = {
    ...TUNING,
    'server.port': port,
    'spring.kafka.bootstrap-servers': testPipeline.addresses.brokers.join(),
  };
  const options = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(java, ['-Xmx512m', '-XX:+UseParallelGC', '-cp', classPath, 'baseline.Intake', ...options], {
    stdio: ['ignore', 2, 2],
  });
  const url = `http://127.0.0.1:${port}`;
  try {
    const invalidOrder = { ...SAMPLE_ORDER, stateId: '1' };
    await waitUntil(async () =>
      assert.equal((await requestJson('POST', `${url}/api/v1/order`, invalidOrder)).status, 400),
    );
    assert.equal((await requestJson('POST', `${url}/api/v1/orders`, [invalidOrder])).status, 400);
    return await work({ url, pid: child.pid });
  } finally {
    child.kill('SIGKILL');
  }
}
