import type { Command } from 'commander';
import type { PlatformStatus, RegionStatus } from '../../lib/api/status';
import { listNameNodeWarnings } from '../../lib/hdfs/name-node-heap';
import { REJECTED_ROOT } from '../../lib/lake/schema';
import { formatBytes, formatCount } from '../../lib/support/format';
import { ConsoleClient } from '../console-client';
import { type ConsoleOptions, createConsoleCommand } from '../options';
import { printJson, printTable, sanitizeText } from '../output';

export const createStatusCommand = (): Command =>
  createConsoleCommand(
    'status',
    'Show the health of every service, and the pending orders. Exits with 1 if the platform is unhealthy.',
    'olh status --json',
  )
    .option('--json', 'print JSON')
    .action(async ({ url, json }: ConsoleOptions & { json?: boolean }) => {
      const status = await new ConsoleClient(url).requestJson<PlatformStatus>('status');
      if (json) printJson(status);
      else printStatus(status);
      if (!status.healthy) process.exitCode = 1;
    });

function printStatus({ deployment, services, regions, hdfs, lake, problems }: PlatformStatus): void {
  printTable([
    ['SERVICE', 'URL', deployment === 'local' ? 'PID' : 'CONTAINER', 'HEALTH'],
    ...services.map(({ id, url, pid, container, problem, backlog }) => [
      id,
      url,
      String(container ?? pid ?? '-'),
      (problem ?? 'ok') + (backlog?.records ? `; ${formatCount(backlog.records)} records to read` : ''),
    ]),
  ]);
  console.log();
  printTable([
    ['REGION', 'BUSINESSES', 'PENDING', 'OLDEST', 'DEAD LETTERS', 'FREE DISK'],
    ...regions.map(({ regionId, businesses, lag, oldestUnlandedSeconds, openDeadLetters, kafkaDisk }) => [
      regionId,
      formatCount(businesses),
      kafkaDisk ? formatCount(lag) : '?',
      lag === 0 ? '-' : `${oldestUnlandedSeconds.toFixed(1)} s`,
      formatCount(openDeadLetters),
      kafkaDisk ? formatBytes(kafkaDisk.freeBytes) : '?',
    ]),
  ]);
  if (hdfs) {
    const { freeBytes, blocksShortOfCopies, activeNameNode, nameNodeObjects } = hdfs;
    const capacityPercent = Math.floor((100 * nameNodeObjects.count) / nameNodeObjects.capacity);
    const replicationNote =
      blocksShortOfCopies > 0 ? `, ${formatCount(blocksShortOfCopies)} under-replicated blocks` : '';
    console.log(
      `\nHDFS: ${formatBytes(freeBytes)} free${replicationNote}. The active NameNode is ${activeNameNode}, at ${capacityPercent}% of its capacity.`,
    );
  }
  if (lake) {
    const rejectionNote =
      lake.rejectedFiles > 0 ? ` Some lines were not valid orders: see olh cat ${REJECTED_ROOT}` : '';
    console.log(
      `Table: ${formatCount(lake.rows)} rows in ${formatCount(lake.files)} files, lag ${lake.behindSeconds.toFixed(0)} s.${rejectionNote}`,
    );
  }
  const notes = [
    ...problems,
    ...regions.flatMap(listBlockedBusinesses),
    ...regions.flatMap(listRegionWarnings),
    ...(hdfs ? listNameNodeWarnings(hdfs.nameNodeObjects) : []),
  ];
  if (notes.length > 0) console.log(`\n${notes.map(sanitizeText).join('\n')}`);
}

const listBlockedBusinesses = ({ regionId, waits }: RegionStatus): string[] =>
  waits.map(({ businessId, cause }) => `Business ${businessId} in region ${regionId} is blocked: ${cause}`);

/** Lists conditions that do not by themselves make the platform unhealthy. */
function listRegionWarnings({ regionId, queue, maintenanceFailures }: RegionStatus): string[] {
  const warnings = maintenanceFailures.map((failure) => `Warning: region ${regionId} fails at ${failure}`);
  if (queue && queue.orders > 0) {
    const oldestSeconds = queue.oldestSeconds.toFixed(1);
    warnings.push(
      `${formatCount(queue.orders)} orders for region ${regionId} are pending at the gateway, the oldest for ${oldestSeconds} s.`,
    );
  }
  return warnings;
}
