// Compares the lake's start time and memory after one and after five simulated years of 1,000 day files a day.
import assert from 'node:assert/strict';
import { randomInt, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createExpiryActions } from '../apps/lake/ingest/offset-expiry';
import {
  BUILDER_VERSION_APP_ID,
  createJournalTimeAction,
  createOffsetActions,
} from '../apps/lake/ingest/source-offsets';
import { LAKE_SETTINGS } from '../apps/lake/settings';
import type { AddFile } from '../lib/delta/actions';
import { ALL_ACTION_KINDS } from '../lib/delta/checkpoint';
import { DeltaLog } from '../lib/delta/delta-log';
import { getCheckpointPath } from '../lib/delta/log-files';
import type { Snapshot } from '../lib/delta/snapshot';
import { TableWriter, toReadSnapshot } from '../lib/delta/table-writer';
import { HdfsClient } from '../lib/hdfs/client';
import { getPartitionDirectory, ORDERS_TABLE, TABLE_ROOT, TEXT_BYTES_TAG } from '../lib/lake/schema';
import { getDayFilePath } from '../lib/order/paths';
import { DAY_MS, MIB, MINUTE_MS } from '../lib/support/units';
import { getPeakRssMb } from '../test/support/process-memory';
import type { TestPipeline } from '../test/support/test-pipeline';
import { waitUntil } from '../test/support/wait-until';
import { computeMedian, formatMeasurement, formatMedianAndRange, withServers } from './support/benchmark';
import { getCpuSeconds, measureSeconds } from './support/process';

/** Each business has one day file a day, which is the worst case: it gives the table the most partitions. */
const BUSINESS_IDS = Array.from({ length: 1000 }, (_, index) => String(index + 1).padStart(9, '0'));
const REGION_ID = '091';
const STATE_ID = '000001';
const YEAR_COUNTS = [1, 5];
const RUN_COUNT = 7;
const MAX_RATIO = 1.2;

/** Returns the entry of the one data file into which compaction merges a business's month. */
function createDataFile(businessId: string, date: string, modificationTime: number): AddFile {
  const partitionValues = { regionId: REGION_ID, businessId, orderMonth: date.slice(0, 7) };
  const createBounds = (orderDate: string) => {
    const orderTime = new Date(Date.parse(orderDate) + randomInt(DAY_MS)).toISOString();
    return { stateId: STATE_ID, outletId: String(randomInt(100)).padStart(11, '0'), orderDate, orderTime };
  };
  const stats = {
    numRecords: randomInt(1, 30_000),
    minValues: createBounds(`${partitionValues.orderMonth}-01`),
    maxValues: createBounds(date),
    nullCount: { stateId: 0, outletId: 0, orderDate: 0, orderTime: 0 },
  };
  return {
    path: `${getPartitionDirectory(partitionValues)}/part-${randomUUID()}.zstd.parquet`,
    partitionValues,
    size: randomInt(MIB),
    modificationTime,
    dataChange: false,
    stats: JSON.stringify(stats),
    tags: { [TEXT_BYTES_TAG]: String(randomInt(MIB)) },
  };
}

/** Applies the builder's own offset and expiry actions to `table`, once for each day until `endTime`. */
function simulateDays(table: Snapshot, dayCount: number, endTime: number): void {
  let fileId = 0;
  for (let time = endTime - (dayCount - 1) * DAY_MS; time <= endTime; time += DAY_MS) {
    const date = new Date(time).toISOString().slice(0, 10);
    const offsetActions = BUSINESS_IDS.flatMap((businessId) =>
      createOffsetActions({
        path: getDayFilePath({ regionId: REGION_ID, businessId, stateId: STATE_ID }, date),
        fileId: ++fileId,
        length: randomInt(1, MIB),
        lastLine: { byteLength: 300, checksum: randomInt(2 ** 32) },
      }),
    );
    for (const { txn } of [...createExpiryActions(table, new Set(), time), ...offsetActions]) {
      table.apply({ txn: txn && { ...txn, lastUpdated: time } });
    }
    if (time < endTime && new Date(time + DAY_MS).getUTCDate() !== 1) continue;
    for (const businessId of BUSINESS_IDS) table.apply({ add: createDataFile(businessId, date, time) });
  }
  table.apply(createJournalTimeAction(endTime));
}

/** Creates a table whose checkpoint has the simulated state, and returns its number of data files. */
async function createTable(hdfs: HdfsClient, tempDirectory: string, yearCount: number): Promise<number> {
  const options = { hdfs, definition: ORDERS_TABLE, tempDirectory };
  const deltaLog = new DeltaLog({ ...options, actionKinds: ALL_ACTION_KINDS });
  const writer = new TableWriter({
    ...options,
    deltaLog,
    retentionMs: LAKE_SETTINGS.OLH_LAKE_KEEP_MINUTES.default * MINUTE_MS,
    engineInfo: 'benchmark',
    versionAppId: BUILDER_VERSION_APP_ID,
  });
  await writer.commit(toReadSnapshot(await deltaLog.refresh()), 'WRITE', []);
  const table = await deltaLog.refresh();
  simulateDays(table, yearCount * 365, Date.now());
  await writer.writeCheckpoint(table);
  const checkpointMib = ((await hdfs.getFileStatus(getCheckpointPath(TABLE_ROOT, table.version)))?.length ?? 0) / MIB;
  console.log(
    `year ${yearCount}: ${table.transactions.size} txn and ${table.files.size} add entries, in a checkpoint of ${formatMeasurement(checkpointMib)} MiB`,
  );
  return table.files.size;
}

/** Measures one start of the lake service, until it has loaded the table and can commit. */
async function measureStart(testPipeline: TestPipeline, fileCount: number): Promise<Record<string, number>> {
  const lake = testPipeline.getProcess('lake');
  const fetchFileCount = async () =>
    ((await (await fetch(`${lake.spec.url}/api/v1/lake`)).json()) as { files: number }).files;
  const seconds = await measureSeconds(() => {
    lake.start();
    return waitUntil(async () => assert.equal(await fetchFileCount(), fileCount), 60_000, 20);
  });
  const sample = {
    'start time, s': seconds,
    'start CPU time, s': getCpuSeconds(lake.pid),
    'peak memory, MiB': getPeakRssMb(lake.pid),
  };
  await lake.stop();
  return sample;
}

void withServers([], async (testPipeline) => {
  const hdfs = new HdfsClient(testPipeline.addresses.nameNodes, LAKE_SETTINGS.OLH_HDFS_USER.default);
  const tables = [];
  for (const yearCount of YEAR_COUNTS) {
    const fileCount = await createTable(hdfs, join(testPipeline.dataDirectory, 'benchmark'), yearCount);
    const directory = `${TABLE_ROOT}-${yearCount}`;
    await hdfs.rename(TABLE_ROOT, directory);
    tables.push({ directory, fileCount, samples: [] as Record<string, number>[] });
  }
  for (let run = 0; run < RUN_COUNT; run++) {
    for (const { directory, fileCount, samples } of tables) {
      await hdfs.rename(directory, TABLE_ROOT);
      samples.push(await measureStart(testPipeline, fileCount));
      await hdfs.rename(TABLE_ROOT, directory);
    }
  }
  for (const name of Object.keys(tables[0].samples[0])) {
    const [firstValues, lastValues] = tables.map(({ samples }) => samples.map((sample) => sample[name]));
    const ratio = computeMedian(lastValues) / computeMedian(firstValues);
    if (ratio > MAX_RATIO) process.exitCode = 1;
    console.log(
      `${name}: ${formatMedianAndRange(firstValues)} after one year, ${formatMedianAndRange(lastValues)} after five, ratio ${ratio.toFixed(2)}`,
    );
  }
});
