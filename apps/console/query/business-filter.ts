import type { DuckDBConnection } from '../../../lib/db/duckdb';
import { isBusinessTopic } from '../../../lib/topics/business-orders';
import { parseSql } from './sql-validator';

const ORDER_VIEWS = ['orders', 'order_items'];
/** The ids are sent to the ingestors in a URL. */
const MAX_BUSINESS_IDS = 1000;

/** The fields of DuckDB's `json_serialize_sql` output that identify a filter. */
interface SyntaxNode {
  readonly type?: unknown;
  readonly alias?: string;
  readonly table_name?: string;
  readonly column_name_alias?: readonly string[];
  readonly column_names?: readonly string[];
  readonly from_table?: SyntaxNode;
  readonly where_clause?: SyntaxNode | null;
  readonly sample?: object | null;
  readonly left?: SyntaxNode;
  readonly right?: SyntaxNode;
  readonly children?: readonly SyntaxNode[];
  readonly literal?: { readonly kind: string; readonly text: string };
}

/**
 * Returns the only businesses whose orders can affect the result of a query, or undefined if that is not certain. It is
 * certain if every use of an order view has the form `FROM view WHERE businessId = '…'` or `IN ('…')`, with any further
 * conditions joined by AND.
 */
export async function findBusinessFilter(db: DuckDBConnection, sql: string): Promise<string[] | undefined> {
  const filters = [...listViewFilters(await parseSql(db, sql), undefined)];
  if (!filters.every((filter) => filter !== undefined)) return undefined;
  const businessIds = [...new Set(filters.flat())].sort();
  const isUsable = businessIds.length > 0 && businessIds.length <= MAX_BUSINESS_IDS;
  return isUsable && businessIds.every(isBusinessTopic) ? businessIds : undefined;
}

/** Yields the business ids to which each use of an order view is restricted, or undefined if it is unrestricted. */
function* listViewFilters(tree: unknown, parent: SyntaxNode | undefined): Generator<string[] | undefined> {
  if (typeof tree !== 'object' || tree === null) return;
  const node = tree as SyntaxNode;
  if (ORDER_VIEWS.includes(node.table_name?.toLowerCase() ?? '')) {
    // Column aliases can give another column the name businessId, and a sample is taken before the filter.
    const isPlainSource =
      parent?.from_table === node && node.column_name_alias?.length === 0 && !node.sample && !parent.sample;
    yield isPlainSource && parent.where_clause ? parseCondition(parent.where_clause, node) : undefined;
  }
  for (const child of Object.values(tree)) yield* listViewFilters(child, node);
}

function parseCondition({ type, left, right, children = [] }: SyntaxNode, view: SyntaxNode): string[] | undefined {
  if (type === 'CONJUNCTION_AND') return children.map((child) => parseCondition(child, view)).find(Boolean);
  if (type !== 'COMPARE_EQUAL' && type !== 'COMPARE_IN') return undefined;
  const [column, ...values] = type === 'COMPARE_IN' ? children : [left, right];
  const texts = values.map((value) => (value?.literal?.kind === 'STRING' ? value.literal.text : undefined));
  return isBusinessIdColumn(column, view) && texts.every((text) => text !== undefined) ? texts : undefined;
}

/** Any other qualifier refers to a table of an enclosing query. */
function isBusinessIdColumn(column: SyntaxNode | undefined, { alias, table_name: tableName }: SyntaxNode): boolean {
  const name = column?.column_names?.join('.').toLowerCase();
  const qualifier = alias === '' ? tableName : alias;
  return name === 'businessid' || name === `${qualifier}.businessid`.toLowerCase();
}
