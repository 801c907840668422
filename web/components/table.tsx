import type { ComponentChildren, VNode } from 'preact';
import { formatCount } from '../../lib/support/format';

const MAX_ROWS = 200;
/** More rows can overflow the container, which an overlay scrollbar does not indicate, so the row count is shown. */
const MAX_ROWS_WITHOUT_SCROLLING = 8;

export type Column<Row> = readonly [
  title: string,
  renderCell: (row: Row) => ComponentChildren,
  className?: 'number' | 'wrap' | 'mono' | 'wrap mono',
];

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  /** A stable key preserves the focus on a row while other rows are added or removed. */
  readonly getRowKey?: (row: Row) => string;
}

export const Table = <Row,>({ label, columns, rows, getRowKey }: TableProps<Row>): VNode => (
  <>
    <div class="table" role="region" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(([title, , className]) => (
              <th scope="col" class={className === 'number' ? className : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MAX_ROWS).map((row) => (
            <tr key={getRowKey?.(row)}>
              {columns.map(([, renderCell, className]) => (
                <td class={className}>{renderCell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
    {rows.length > MAX_ROWS_WITHOUT_SCROLLING && (
      <p class="muted">
        {rows.length > MAX_ROWS && `The first ${MAX_ROWS} of `}
        {formatCount(rows.length)} rows.
      </p>
    )}
  </>
);
