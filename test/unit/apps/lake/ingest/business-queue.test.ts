import * as fc from 'fast-check';
import { BusinessQueue } from '../../../../../apps/lake/ingest/business-queue';
import { MIB } from '../../../../../lib/support/units';
import { assertProperty } from '../../../fixtures/properties';

const createOffsets = (offset: number) => ({ regionId: '091', topic: '000000001', topicId: 'a', offsets: [offset] });

/** A business with one partition, whose records are one byte each. */
class Simulation {
  readonly queue = new BusinessQueue();
  /** The position of each record, by Kafka offset. */
  readonly records: { fileId: number; length: number }[] = [];
  readonly ingestedLengths = new Map<number, number>();
  storedOffset = 0;

  appendRecord(fileId: number) {
    const length = this.records.filter((record) => record.fileId === fileId).length + 1;
    this.records.push({ fileId, length });
    this.queue.addFile({ path: `/orders/${fileId}`, fileId, length });
  }

  /** Reads at most `maxBytes` of each of the first `fileCount` files. */
  commitBatch(fileCount: number, maxBytes: number) {
    const progress = new Map();
    for (const { fileId, length } of this.queue.files.values().take(fileCount)) {
      const offset = Math.min((this.ingestedLengths.get(fileId) ?? 0) + maxBytes, length);
      this.ingestedLengths.set(fileId, offset);
      progress.set(fileId, { offset: offset === length ? Infinity : offset, length });
    }
    const latestOffsets = createOffsets(this.records.length);
    this.storedOffset = this.queue.getKafkaOffsets(progress, latestOffsets)?.offsets[0] ?? this.storedOffset;
    this.queue.applyProgress([...progress.keys()], progress, latestOffsets);
  }
}

test('every record before the stored Kafka offset is in the table, and the offset reaches the end', () => {
  const step = fc.record({ fileIds: fc.array(fc.nat(4)), fileCount: fc.nat(3), maxBytes: fc.nat(3) });
  assertProperty(
    fc.property(fc.array(step), (steps) => {
      const simulation = new Simulation();
      for (const { fileIds, fileCount, maxBytes } of steps) {
        for (const fileId of fileIds) simulation.appendRecord(fileId);
        simulation.commitBatch(fileCount, maxBytes);
        for (const { fileId, length } of simulation.records.slice(0, simulation.storedOffset)) {
          expect(simulation.ingestedLengths.get(fileId)).toBeGreaterThanOrEqual(length);
        }
      }
      simulation.commitBatch(Infinity, Infinity);
      expect([simulation.storedOffset, simulation.queue.hasBacklog]).toEqual([simulation.records.length, false]);
    }),
  );
});

test('the Kafka offset advances although the queue never becomes empty', () => {
  const simulation = new Simulation();
  for (let round = 0; round < 30; round++) {
    for (const fileId of [1, 2, 3]) simulation.appendRecord(fileId);
    simulation.commitBatch(1, Infinity);
    expect(simulation.queue.hasBacklog).toBe(true);
    expect(simulation.records.length - simulation.storedOffset).toBeLessThanOrEqual(12);
  }
});

test.each([
  ['a trickle', 1000, 5000, false],
  ['a burst that continues', 2 * MIB, 0, false],
  ['a burst that has ended', 2 * MIB, 5000, true],
  ['enough lines for a large file', 32 * MIB, 0, true],
])('whether %s is committed early', (_, pendingBytes, idleMs, isExpectedDue) => {
  const now = Date.now() + idleMs;
  expect(new BusinessQueue().isDueEarly(pendingBytes, now)).toBe(isExpectedDue);
});
