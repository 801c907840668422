import { type DuckDBConnection, quoteLiteral, queryRows } from '../../../lib/db/duckdb';
import { getErrorMessage } from '../../../lib/support/errors';

// DuckDB's settings block access to other directories, but leave the cached files writable. Checking the statement type
// is not sufficient either, because a SELECT can contain a COPY. So the syntax tree is checked against an allowlist.

const ALLOWED_QUERY_NODES = ['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'CTE_NODE'];
const ALLOWED_TABLE_FUNCTIONS = ['range', 'generate_series', 'unnest', 'json_each', 'json_tree', 'pg_timezone_names'];
const READ_ONLY_MESSAGE =
  'A query can only read: it must be one SELECT statement on the views orders, order_items and order_status.';

interface SyntaxNode {
  readonly type?: unknown;
  readonly qualified_name?: { readonly path?: readonly string[] };
  readonly function?: { readonly function_name?: string };
}

/** Returns the syntax tree of each statement, or undefined unless `sql` consists of valid SELECT statements. */
export async function parseSql(db: DuckDBConnection, sql: string): Promise<unknown[] | undefined> {
  const [row] = await queryRows<{ tree: string }>(db, `SELECT json_serialize_sql(${quoteLiteral(sql)}) AS tree`);
  return (JSON.parse(row?.tree ?? '{}') as { statements?: unknown[] }).statements;
}

/** @throws unless `sql` is a single read-only statement. */
export async function assertReadOnly(db: DuckDBConnection, sql: string): Promise<void> {
  // This call reports a syntax error with its complete message and position.
  await db.extractStatements(sql).catch((error: unknown) => {
    throw new Error(getErrorMessage(error).replace('Failed to extract statements: ', ''));
  });
  const statements = await parseSql(db, sql);
  if (statements?.length !== 1) {
    const pivotHint = /\bpivot\b/i.test(sql) ? ' A PIVOT must list its values, with IN (…).' : '';
    throw new Error(READ_ONLY_MESSAGE + pivotHint);
  }
  assertAllowedNodes(statements);
}

function assertAllowedNodes(tree: unknown): void {
  if (typeof tree !== 'object' || tree === null) return;
  const { type, qualified_name: qualifiedName, function: functionCall } = tree as SyntaxNode;
  if (typeof type === 'string' && type.endsWith('_NODE') && !ALLOWED_QUERY_NODES.includes(type)) {
    throw new Error(READ_ONLY_MESSAGE);
  }
  // DuckDB reads a file if a table's name is its path.
  if (type === 'BASE_TABLE' && qualifiedName?.path?.some((name) => /[/\\]/.test(name)))
    throw new Error(READ_ONLY_MESSAGE);
  if (
    type === 'TABLE_FUNCTION' &&
    !ALLOWED_TABLE_FUNCTIONS.includes(functionCall?.function_name?.toLowerCase() ?? '')
  ) {
    throw new Error(`${READ_ONLY_MESSAGE} The allowed table functions are ${ALLOWED_TABLE_FUNCTIONS.join(', ')}.`);
  }
  Object.values(tree).forEach(assertAllowedNodes);
}
