import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type DuckDBConnection, queryRows, quoteLiteral, withDuckDb } from '../db/duckdb';
import { sumBy } from '../support/collections';
import { createScratchDirectory } from '../support/scratch';
import { ACTION_TYPES, type AddFile, getRowCount, type PartitionValues } from './actions';
import { CHECKPOINT_LIMITS } from './checkpoint';

export interface InactiveFilesOptions {
  readonly partitionColumns: readonly string[];
  /** A partition is inactive if all of its files are at least this much older than the table's newest file. */
  readonly activePeriodMs: number;
  readonly tempDirectory: string;
}

export interface SplitFiles {
  readonly activeFiles: readonly AddFile[];
  readonly inactiveFiles: InactiveFiles | undefined;
}

const createListSql = (values: Iterable<string>): string =>
  `(SELECT unnest(from_json(${quoteLiteral(JSON.stringify([...values]))}, '["varchar"]')))`;

async function selectFiles(db: DuckDBConnection, conditionSql: string): Promise<AddFile[]> {
  const sql = `SELECT to_json("add") AS json FROM inactive_files WHERE ${conditionSql}`;
  return (await queryRows<{ json: string }>(db, sql)).map(({ json }) => JSON.parse(json) as AddFile);
}

/**
 * The `add` actions of the partitions that a snapshot has not loaded. They stay in the compressed checkpoint, at a
 * small fraction of their size as objects. A partition is loaded completely, before any commit changes it.
 */
export class InactiveFiles {
  fileCount = 0;
  rowCount = 0;
  private readonly loadedKeys = new Set<string>();

  private constructor(
    private readonly checkpointParts: readonly Buffer[],
    private readonly options: InactiveFilesOptions,
  ) {}

  /** Parses only the `add` actions of a checkpoint's active partitions. */
  static async splitCheckpoint(parts: readonly Buffer[], options: InactiveFilesOptions): Promise<SplitFiles> {
    const inactiveFiles = new InactiveFiles(parts, options);
    const groups = await inactiveFiles.withView(async (db) => {
      const [newest] = await queryRows<{ time: string | null }>(
        db,
        'SELECT max(modificationTime) AS time FROM inactive_files',
      );
      const cutoffTime = Number(newest?.time) - options.activePeriodMs;
      // One scan returns a group for each active file, and one group without `json` for all other files.
      return queryRows<{ json: string | null; fileCount: number; rowCount: number }>(
        db,
        `SELECT CASE WHEN key IN (SELECT key FROM inactive_files WHERE modificationTime > ${cutoffTime}) THEN to_json("add") END AS json,
           count(*)::int AS fileCount, coalesce(sum(("add".stats ->> 'numRecords')::bigint), 0)::double AS rowCount
         FROM inactive_files GROUP BY json`,
      );
    });
    inactiveFiles.fileCount = sumBy(groups, ({ fileCount }) => fileCount);
    inactiveFiles.rowCount = sumBy(groups, ({ rowCount }) => rowCount);
    const activeFiles = groups.flatMap(({ json }) => (json === null ? [] : [JSON.parse(json) as AddFile]));
    inactiveFiles.markLoaded(activeFiles);
    return { activeFiles, inactiveFiles: inactiveFiles.fileCount > 0 ? inactiveFiles : undefined };
  }

  /** Removes and returns the files of `partitions`, and of each partition that contains one of `paths`. */
  async takePartitions(partitions: readonly PartitionValues[], paths: readonly string[]): Promise<AddFile[]> {
    const keys = new Set(partitions.map((partition) => this.getKey(partition))).difference(this.loadedKeys);
    if (keys.size === 0 && paths.length === 0) return [];
    const keysOfPathsSql = `SELECT key FROM inactive_files WHERE path IN ${createListSql(paths)}`;
    const files = await this.withView((db) =>
      selectFiles(db, `key IN (${createListSql(keys)} UNION ${keysOfPathsSql})`),
    );
    for (const key of keys) this.loadedKeys.add(key);
    return this.markLoaded(files);
  }

  async takeAll(): Promise<AddFile[]> {
    return this.markLoaded(await this.withView((db) => selectFiles(db, 'true')));
  }

  async listPaths(): Promise<string[]> {
    const rows = await this.withView((db) => queryRows<{ path: string }>(db, 'SELECT path FROM inactive_files'));
    return rows.map(({ path }) => path);
  }

  /** Copies the checkpoint to the local `directory`, and returns a query whose column `add` has the inactive files. */
  async createQuery(directory: string): Promise<string> {
    const localPaths = [];
    for (const [index, bytes] of this.checkpointParts.entries()) {
      const localPath = join(directory, `inactive-${index}.parquet`);
      await writeFile(localPath, bytes);
      localPaths.push(quoteLiteral(localPath));
    }
    const values = this.options.partitionColumns.map(
      (column) => `coalesce(file.partitionValues[${quoteLiteral(column)}], '')`,
    );
    // The cast matches fields by name, so it also accepts another engine's checkpoint.
    return `
      SELECT file::${ACTION_TYPES.add} AS "add", file.path, file.modificationTime, concat_ws('/', ${values.join()}) AS key
      FROM (SELECT "add" AS file FROM read_parquet([${localPaths.join()}]))
      WHERE file.path IS NOT NULL AND key NOT IN ${createListSql(this.loadedKeys)}`;
  }

  /** Must match the column `key` of `createQuery`. */
  private getKey(partitionValues: PartitionValues): string {
    return this.options.partitionColumns.map((column) => partitionValues[column] ?? '').join('/');
  }

  /** Call it after the last step that can fail, so that `files` are not lost. */
  private markLoaded(files: AddFile[]): AddFile[] {
    this.rowCount -= sumBy(files, getRowCount);
    this.fileCount -= files.length;
    for (const { partitionValues } of files) this.loadedKeys.add(this.getKey(partitionValues));
    return files;
  }

  private async withView<T>(callback: (db: DuckDBConnection) => Promise<T>): Promise<T> {
    await using directory = await createScratchDirectory(this.options.tempDirectory);
    const querySql = await this.createQuery(directory.path);
    return await withDuckDb(CHECKPOINT_LIMITS, async (db) => {
      await db.run(`CREATE VIEW inactive_files AS ${querySql}`);
      return callback(db);
    });
  }
}
