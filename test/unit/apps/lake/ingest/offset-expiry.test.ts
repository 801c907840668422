import { createExpiryActions, OFFSET_RETENTION_MS } from '../../../../../apps/lake/ingest/offset-expiry';
import { createMarkerAction, createOffsetActions, hasMarker } from '../../../../../apps/lake/ingest/source-offsets';
import type { Action } from '../../../../../lib/delta/actions';
import { Snapshot } from '../../../../../lib/delta/snapshot';

const NOW = 10 * OFFSET_RETENTION_MS;
const EXPIRED_TIME = NOW - OFFSET_RETENTION_MS - 1;

const createOffset = (path: string, fileId: number) =>
  createOffsetActions({ path, fileId, length: 10, lastLine: { byteLength: 10, checksum: 1 } });

function applyActions(table: Snapshot, actions: Action[], lastUpdated?: number) {
  for (const { txn } of actions) table.apply({ txn: { ...txn, lastUpdated } });
}

test('the entries of idle files expire, unless a file is pending', () => {
  const table = new Snapshot();
  applyActions(table, [...createOffset('/idle', 1), createMarkerAction('/idle')], EXPIRED_TIME);
  applyActions(table, [...createOffset('/pending', 2), createMarkerAction('/pending')], EXPIRED_TIME);
  applyActions(table, createOffset('/recent', 3), EXPIRED_TIME + 1);
  applyActions(table, [{ txn: { appId: 'olh:/released#4', version: 10 } }, { txn: { appId: 'other', version: 1 } }]);

  applyActions(table, createExpiryActions(table, new Set(['/pending']), NOW));
  expect([...table.transactions.keys()]).toEqual([
    'olh:/pending#2',
    'olh-last-line:2',
    'olh:/pending#-1',
    'olh:/recent#3',
    'olh-last-line:3',
    'other',
  ]);
});

test('many offsets expire over several commits, and a marker expires with the last of them', () => {
  const table = new Snapshot();
  applyActions(table, [createMarkerAction('/idle')], EXPIRED_TIME);
  for (let fileId = 0; fileId < 25_000; fileId++) applyActions(table, createOffset('/idle', fileId), EXPIRED_TIME);

  applyActions(table, createExpiryActions(table, new Set(), NOW));
  expect(hasMarker(table, '/idle')).toBe(true);
  applyActions(table, createExpiryActions(table, new Set(), NOW));
  expect(table.transactions.size).toBe(0);
});
