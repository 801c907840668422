import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { quoteLiteral, withDuckDb } from '../db/duckdb';
import { type Action, ACTION_TYPES } from './actions';

export const CHECKPOINT_LIMITS = { memoryMb: 256 };
/** DuckDB buffers a whole row group, so its size limits the memory needed to read or write a large checkpoint. */
const ROW_GROUP_SIZE = 4096;

export type ActionKind = keyof typeof ACTION_TYPES;
export const ALL_ACTION_KINDS = Object.keys(ACTION_TYPES) as ActionKind[];

/**
 * Writes `actions` as a checkpoint file in the local `outputDirectory`, and returns the file's path.
 * @param addsSql A query whose column `add` has further actions.
 */
export async function writeCheckpoint(
  actions: Iterable<Action>,
  outputDirectory: string,
  addsSql?: string,
): Promise<string> {
  const ndjsonPath = join(outputDirectory, 'actions.ndjson');
  const parquetPath = join(outputDirectory, 'checkpoint.parquet');
  await pipeline(function* () {
    for (const action of actions) yield `${JSON.stringify(action)}\n`;
  }, createWriteStream(ndjsonPath));

  const columns = ALL_ACTION_KINDS.map((kind) => `${quoteLiteral(kind)}: ${quoteLiteral(ACTION_TYPES[kind])}`);
  const unionSql = addsSql === undefined ? '' : `UNION ALL BY NAME SELECT "add" FROM (${addsSql})`;
  await withDuckDb(CHECKPOINT_LIMITS, (db) =>
    db.run(`
      COPY (FROM read_ndjson(${quoteLiteral(ndjsonPath)}, columns = {${columns.join(', ')}}) ${unionSql})
      TO ${quoteLiteral(parquetPath)} (COMPRESSION zstd, ROW_GROUP_SIZE ${ROW_GROUP_SIZE})`),
  );
  return parquetPath;
}

/** Calls `onAction` for each action of the given `kinds` in a local checkpoint file. */
export function readCheckpoint(
  localPath: string,
  kinds: readonly ActionKind[],
  onAction: (action: Action) => void,
): Promise<void> {
  return withDuckDb(CHECKPOINT_LIMITS, async (db) => {
    for (const kind of kinds) {
      const result = await db.stream(
        `SELECT to_json("${kind}") FROM read_parquet(${quoteLiteral(localPath)}) WHERE "${kind}" IS NOT NULL`,
      );
      for await (const rows of result.yieldRowsJs()) {
        for (const [json] of rows) onAction({ [kind]: JSON.parse(json as string) as unknown });
      }
    }
  });
}
