import assert from 'node:assert/strict';
import { waitUntil } from '../support/wait-until';
import { createOrder, parseLines } from '../support/orders';
import type { Platform } from '../support/platform';
import { formatTotals, sumOrders } from '../support/totals';
import type { TestPipeline } from '../support/test-pipeline';

async function measureDuration(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return ((performance.now() - startedAt) / 1000).toFixed(2);
}

export async function runMillionOrdersScenario(testPipeline: TestPipeline, platform: Platform) {
  const duplicateProcess = await testPipeline.startDuplicateProcess('lake');
  let isPosted = false;
  const simulation = platform
    .runOlh('simulate', '--count', '1000000', '--businesses', '20', '--seed', '1')
    .finally(() => {
      isPosted = true;
    });
  try {
    // Across commits, compactions and kills, no query sees a duplicate row or a decrease in the row count.
    let previousCount = 0;
    for (let round = 1; !isPosted; round++) {
      const { orders, duplicateCount } = await platform.queryTableTotals();
      assert.ok(
        duplicateCount === 0 && orders >= previousCount,
        `${orders} rows after ${previousCount}, ${duplicateCount} of them duplicated`,
      );
      previousCount = orders;
      await waitUntil(
        async () => assert.ok(isPosted || (await platform.getStatus()).lake?.rows > previousCount),
        120_000,
        500,
      );
      if (round % 3 === 0) {
        await testPipeline
          .getProcess('lake')
          .stop('SIGKILL')
          .then(() => testPipeline.getProcess('lake').start());
      }
    }
  } finally {
    duplicateProcess.kill('SIGKILL');
  }
  assert.equal((await simulation).status, 0);
  const lag = await measureDuration(() =>
    waitUntil(async () => assert.equal((await platform.getStatus()).lake.rows, 1_000_000), 120_000, 500),
  );

  const expected = sumOrders([]);
  for (const path of await platform.hdfs.listFiles('/orders')) {
    sumOrders(parseLines(await platform.hdfs.readFile(path)), expected);
  }
  assert.equal(formatTotals(await platform.queryTableTotals()), formatTotals(expected));
  console.log(`  the table equals the day files ${lag} s after the last response: ${formatTotals(expected)}`);
  for (const args of [
    ['lake', 'rebuild'],
    ['report'],
    ['report'],
    ['report', '--by', 'product'],
    ['query', 'SELECT sum(amount) FROM order_items'],
    ['verify'],
  ]) {
    console.log(
      `  olh ${args.join(' ')}: ${await measureDuration(async () => assert.equal((await platform.runOlh(...args)).status, 0))} s`,
    );
  }
  const order = createOrder('000000777');
  await platform.postWithRetry([order]);
  console.log(
    `  one more order, from its response to a query: ${await measureDuration(() => platform.waitUntilTableContains([order]))} s`,
  );
}

/** Makes one commit per hour of a month, with the retention of removed files scaled down to match. */
export async function runHourlyCommitScenario(testPipeline: TestPipeline, platform: Platform) {
  const postedOrders = [];
  const getRowCount = async () =>
    (await (await fetch(`${testPipeline.getProcess('lake').spec.url}/api/v1/lake`)).json()).rows;
  for (let hour = 1; hour <= 720; hour++) {
    postedOrders.push(createOrder('000000001', { orderTime: new Date(Date.UTC(2026, 5, 1, hour - 1)).toISOString() }));
    await platform.postWithRetry(postedOrders.slice(-1));
    await waitUntil(async () => assert.equal(await getRowCount(), hour), 60_000, 20);
    if (hour % 240 !== 0) continue;

    await testPipeline.getProcess('console').stop();
    testPipeline.getProcess('console').start();
    await testPipeline.pipeline.waitUntilHealthy();
    const firstQuerySeconds = await measureDuration(() => platform.waitUntilTableContains(postedOrders));
    const { version, files } = (await platform.getStatus()).lake;
    const storedFileCount = (await platform.hdfs.listFiles('/lake/orders')).length;
    console.log(
      `  day ${hour / 24}: version ${version}, ${files} live files, ${storedFileCount} in HDFS with the log, first query ${firstQuerySeconds} s`,
    );
    assert.ok(files < 30 && storedFileCount < 250);
  }
}
