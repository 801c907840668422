import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { findJava } from '../../local/java';
import { HdfsClient } from '../../lib/hdfs/client';
import { checkHealth } from '../../lib/hdfs/health';
import { HEAP_BYTES_PER_OBJECT } from '../../lib/hdfs/name-node-heap';
import { getDayFilePath } from '../../lib/order/paths';
import { forEachConcurrently } from '../../lib/support/async';
import { HADOOP_SUPERUSER } from '../../topology/hadoop-daemon';
import type { ProcessSpec } from '../../topology/process-spec';
import type { TestPipeline } from '../support/test-pipeline';

const DAYS_PER_BUSINESS = 1000;
const ADDED_BUSINESSES = 10;

/** The retry cache has a temporary entry for each new file, which would count as part of that file. */
export function disableRetryCache(spec: ProcessSpec): ProcessSpec {
  if (spec.name !== 'namenode') return spec;
  const property = '<property><name>dfs.namenode.enable.retrycache</name><value>false</value></property>';
  const siteXml = spec.files['hdfs-site.xml'].replace('</configuration>', `${property}</configuration>`);
  return { ...spec, files: { ...spec.files, 'hdfs-site.xml': siteXml } };
}

function createDayFiles(hdfs: HdfsClient, businessNumber: number) {
  const ids = { regionId: '091', businessId: String(businessNumber).padStart(9, '0'), stateId: '110022' };
  const dates = Array.from({ length: DAYS_PER_BUSINESS }, (_, day) => new Date(Date.UTC(2020, 0, 1 + day)));
  return forEachConcurrently(dates, 16, (date) =>
    hdfs.create(getDayFilePath(ids, date.toISOString().slice(0, 10)), Buffer.from('{}\n')),
  );
}

/** The histogram runs a full garbage collection first. */
function measureLiveHeapBytes(pid: number) {
  const jcmd = findJava().replace(/java$/, 'jcmd');
  const histogram = execFileSync(jcmd, [String(pid), 'GC.class_histogram'], { encoding: 'utf8' });
  return Number(/^Total +\d+ +(\d+)$/m.exec(histogram)[1]);
}

export async function runNameNodeHeapScenario({ addresses, getProcess }: TestPipeline) {
  const hdfs = new HdfsClient(addresses.nameNodes, HADOOP_SUPERUSER);
  const measureNameNode = async () => ({
    ...(await checkHealth(hdfs)).nameNodeObjects,
    heapBytes: measureLiveHeapBytes(getProcess('namenode').pid),
  });

  await createDayFiles(hdfs, 0);
  const before = await measureNameNode();
  for (let number = 1; number <= ADDED_BUSINESSES; number++) await createDayFiles(hdfs, number);
  const after = await measureNameNode();

  const fileCount = ADDED_BUSINESSES * DAYS_PER_BUSINESS;
  const objectsPerFile = (after.count - before.count) / fileCount;
  const bytesPerFile = (after.heapBytes - before.heapBytes) / fileCount;
  const fileCapacity = Math.floor(after.capacity / objectsPerFile);
  console.log(`  per day file: ${objectsPerFile} objects, ${bytesPerFile} bytes; capacity: ${fileCapacity} day files`);
  assert.ok(objectsPerFile > 3, 'Expected a directory, a file and a block for each day file');
  assert.ok(bytesPerFile / objectsPerFile <= HEAP_BYTES_PER_OBJECT);
}
