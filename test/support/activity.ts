import assert from 'node:assert/strict';
import { gunzipSync } from 'node:zlib';
import { parseLines } from './orders';
import type { Platform } from './platform';
import { waitUntil } from './wait-until';

const formatPosition = ({ topic, partition, offset }) => `${topic}/${partition}/${offset}`;
const getValueBase64 = ({ value, valueBase64 }) =>
  valueBase64 ?? (value === null ? null : Buffer.from(value).toString('base64'));

/** Compares the archive and the activity log with the businesses' Kafka records. Resolves with the log entries. */
export async function verifyActivityRecords(platform: Platform, businessIds: string[], timeoutMs?: number) {
  const records = await platform.kafka.readMessages(businessIds);
  const expectedPositions = records.map(formatPosition).sort();
  const logEntries = await waitUntil(
    async () => {
      const entries = [];
      for (const businessId of businessIds) {
        const { stdout } = await platform.runOlh('activity', '--json', '--business', businessId);
        for (const entry of parseLines(stdout)) entries.push(entry);
      }
      const listPositions = (...types: string[]) =>
        entries
          .filter(({ type }) => types.includes(type))
          .map(({ origin }) => formatPosition(origin))
          .sort();
      assert.ok(
        String(listPositions('archived')) === String(expectedPositions),
        `Expected one "archived" entry for each of ${records.length} records`,
      );
      assert.ok(
        String(listPositions('event', 'error')) === String(expectedPositions),
        `Expected one "event" or "error" entry for each of ${records.length} records`,
      );
      const outlets = new Set(
        entries
          .filter(({ type }) => type === 'event')
          .map(({ origin, message }) => origin.topic + /outlet (\d+)/.exec(message)[1]),
      );
      assert.deepEqual(
        [listPositions('new-business').length, listPositions('new-outlet').length],
        [businessIds.length, outlets.size],
      );
      return entries;
    },
    timeoutMs,
    1000,
  );
  await waitUntil(async () => {
    const recordsByFile = [];
    for (const path of await platform.hdfs.listFiles('/archive/091')) {
      recordsByFile.push(parseLines(gunzipSync(await platform.hdfs.sendRequest('GET', path, 'OPEN')).toString()));
    }
    const archived = recordsByFile
      .flat()
      .filter(({ topic }) => businessIds.includes(topic))
      .map((record) => `${formatPosition(record)} ${getValueBase64(record)}`);
    const expected = records.map(
      (record) => `${formatPosition(record)} ${record.value && record.value.toString('base64')}`,
    );
    assert.ok(
      String(archived.sort()) === String(expected.sort()),
      `The archive's ${archived.length} records differ from Kafka's ${expected.length} in position or value`,
    );
  });
  return logEntries;
}
