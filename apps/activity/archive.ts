import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { getCursorKey } from '../../lib/consumer/fetcher';
import { type Database, inBulk } from '../../lib/db/database';
import type { HdfsClient } from '../../lib/hdfs/client';
import { advanceWatermark, isNewRecord, type Watermark } from '../../lib/kafka/watermark';
import { coalesceCalls, sleep } from '../../lib/support/async';
import { MIB } from '../../lib/support/units';
import { type RawRecord, toArchiveLine } from './steps';
import type { Tables } from './tables';

const MAX_SEGMENT_BYTES = 128 * MIB;
/** An HDFS append has a fixed cost regardless of its size, so records accumulate between appends. */
const MIN_APPEND_INTERVAL_MS = 200;

const gzipAsync = promisify(gzip);

type Segment = Tables['segment'];

const createFencedError = ({ path }: Segment): Error =>
  new Error(`Archive segment ${path} was fenced or modified by another process`);

/**
 * Appends each record to the region's archive exactly once. An append is committed when the database has stored the new
 * file length and the records' offsets. Uncommitted bytes are truncated, under a fence, before the next append.
 */
export class Archive {
  private readonly pendingRecords: (readonly RawRecord[])[] = [];
  /** Undefined until the open segment is known to contain only committed bytes. */
  private openSegment: Segment | undefined;
  private nextAppendAt = 0;

  private readonly flush = coalesceCalls(async (): Promise<void> => {
    const records = this.pendingRecords.splice(0).flat();
    const previousSegment = this.openSegment;
    // If any step below fails, the next flush recovers the segment.
    this.openSegment = undefined;
    const segment = await this.rollSegmentIfNeeded(previousSegment ?? (await this.recoverSegment()));
    this.openSegment = await this.appendRecords(segment, records);
  });

  constructor(
    private readonly regionId: string,
    private readonly hdfs: HdfsClient,
    private readonly database: Database<Tables>,
  ) {}

  /** Each partition's records must be added in offset order, one call at a time. */
  add(records: readonly RawRecord[]): Promise<void> {
    this.pendingRecords.push(records);
    return this.flush();
  }

  private async appendRecords(segment: Segment, records: readonly RawRecord[]): Promise<Segment> {
    const sources = [...new Set(records.map(({ origin }) => getCursorKey(origin)))];
    const rows = await this.database.read((db) =>
      inBulk(sources, (chunk) => db.selectFrom('archived').selectAll().where('source', 'in', chunk)),
    );
    const watermarks = new Map<string, Watermark>(rows.map(({ source, ...watermark }) => [source, watermark]));
    const lines: string[] = [];
    for (const record of records) {
      const source = getCursorKey(record.origin);
      if (!isNewRecord(watermarks.get(source), record.origin)) continue;
      watermarks.set(source, advanceWatermark(watermarks.get(source), record.origin));
      lines.push(toArchiveLine(record));
    }
    if (lines.length === 0) return segment;

    // Concatenated gzip members form a valid gzip file.
    const [bytes] = await Promise.all([gzipAsync(lines.join(''), { level: 3 }), sleep(this.nextAppendAt - Date.now())]);
    const { path, owner } = segment;
    const length = segment.length + bytes.length;
    await this.appendAsOwner(segment, bytes);
    this.nextAppendAt = Date.now() + MIN_APPEND_INTERVAL_MS;
    await this.database.transact(async (db) => {
      const { numUpdatedRows } = await db
        .updateTable('segment')
        .set({ length })
        .where('owner', '=', owner)
        .executeTakeFirst();
      if (numUpdatedRows === 0n) throw createFencedError(segment);
      const watermarkRows = [...watermarks].map(([source, watermark]) => ({ source, ...watermark }));
      await inBulk(watermarkRows, (chunk) => db.replaceInto('archived').values(chunk));
    });
    return { path, owner, length };
  }

  /** Checks the owner while holding the lease. A later owner recovers that lease, so it finds every appended byte. */
  private async appendAsOwner(segment: Segment, bytes: Buffer): Promise<void> {
    const isOwner = async (length: number): Promise<boolean> =>
      (await this.readStoredSegment())?.owner === segment.owner && length === segment.length;
    if (!(await this.hdfs.appendIf(segment.path, bytes, isOwner))) throw createFencedError(segment);
  }

  private readStoredSegment(): Promise<Segment | undefined> {
    return this.database.read((db) => db.selectFrom('segment').selectAll().executeTakeFirst());
  }

  /** Returns `segment` if it is today's and below `MAX_SEGMENT_BYTES`, or else a new segment. */
  private async rollSegmentIfNeeded(segment: Segment | undefined): Promise<Segment> {
    const now = new Date().toISOString();
    const directory = `/archive/${this.regionId}/${now.slice(0, 10).replaceAll('-', '/')}`;
    if (segment?.path.startsWith(directory) && segment.length < MAX_SEGMENT_BYTES) return segment;
    const path = `${directory}/${now.slice(11, 19).replaceAll(':', '')}-${randomBytes(4).toString('hex')}.ndjson.gz`;
    // The file is created without records, because a create request cannot be fenced.
    const emptyGzip = await gzipAsync('');
    await this.hdfs.createUnique(path, emptyGzip);
    await this.database.transact(async (db) => {
      if (segment) await db.deleteFrom('segment').where('owner', '=', segment.owner).execute();
      const otherSegment = await db.selectFrom('segment').selectAll().executeTakeFirst();
      if (otherSegment) throw new Error(`Another process is writing archive segment ${otherSegment.path}`);
      await db.insertInto('segment').values({ path, length: emptyGzip.length, owner: '' }).execute();
    });
    return this.rollSegmentIfNeeded(await this.recoverSegment());
  }

  /** Fences the open segment, if there is one, and truncates it to its committed length. */
  private async recoverSegment(): Promise<Segment | undefined> {
    const { hdfs, database } = this;
    const storedSegment = await this.readStoredSegment();
    if (!storedSegment) return undefined;
    const { path } = storedSegment;
    const fileStatus = await hdfs.getFileStatus(path);
    if (!fileStatus || fileStatus.length < storedSegment.length) {
      // The file was moved or replaced externally.
      await database.transact((db) => db.deleteFrom('segment').where('path', '=', path).execute());
      return undefined;
    }
    const owner = `activity-${randomBytes(8).toString('hex')}`;
    const segment = await database.transact((db) =>
      db.updateTable('segment').set({ owner }).where('path', '=', path).returningAll().executeTakeFirstOrThrow(),
    );
    const closedStatus = await hdfs.recoverLease(fileStatus.fileId);
    // A later owner may have committed the additional bytes.
    if ((await this.readStoredSegment())?.owner !== owner) throw createFencedError(segment);
    if (closedStatus.length > segment.length) await hdfs.truncate(closedStatus, segment.length);
    return segment;
  }
}
