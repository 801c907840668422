import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatIncompleteWarning, INCOMPLETE_HEADER, QUERY_ENDPOINT, type QueryResult } from '../../lib/api/lake';
import { isNumericType, toDisplayRows } from '../../lib/api/results';
import { getErrorMessage } from '../../lib/support/errors';
import { formatCount } from '../../lib/support/format';
import { fetchApi } from '../api';
import { ErrorPanel } from '../components/api-response';
import { BarChart } from '../components/bar-chart';
import { IncompleteNotice } from '../components/incomplete-notice';
import { type Column, Table } from '../components/table';
import { buildCurrentPageUrl, getQueryParameters, navigateTo } from '../location';

const MAX_BARS = 400;

export function SqlResult({ sql, result }: { sql: string; result: QueryResult }): VNode {
  const [errorMessage, setErrorMessage] = useState<string>();
  const isChart = getQueryParameters().view === 'chart';
  const displayRows = useMemo(() => toDisplayRows(result), [result]);
  const columns = result.columns.map(({ name, type }, index): Column<string[]> => [
    name,
    (row) => row[index],
    isNumericType(type) ? 'number' : undefined,
  ]);
  async function handleDownload(format: string): Promise<void> {
    try {
      const cause = await downloadResult(sql, format);
      setErrorMessage(cause === null ? undefined : `Download: ${formatIncompleteWarning([cause])}`);
    } catch (error) {
      setErrorMessage(getErrorMessage(error));
    }
  }
  return (
    <>
      <div class="controls">
        <button
          class="outline"
          onClick={() => navigateTo(buildCurrentPageUrl({ view: isChart ? undefined : 'chart' }))}
        >
          {isChart ? 'Show as table' : 'Show as chart'}
        </button>
        <button class="outline secondary" onClick={() => void handleDownload('csv')}>
          Download CSV
        </button>
        <button class="outline secondary" onClick={() => void handleDownload('parquet')}>
          Download Parquet
        </button>
        <span class="muted" role="status">
          {formatCount(displayRows.length)} {displayRows.length === 1 ? 'row' : 'rows'}
          {result.isLakeEmpty && '. The table has no orders yet.'}
        </span>
      </div>
      <IncompleteNotice causes={result.incompleteCauses} />
      {errorMessage && <ErrorPanel>{errorMessage}</ErrorPanel>}
      {isChart ? (
        <ResultChart columns={result.columns} rows={displayRows} />
      ) : (
        <Table label="Result" columns={columns} rows={displayRows} />
      )}
    </>
  );
}

/** The first column and the non-numeric columns form the bar labels. Each other column is a series. */
function ResultChart({ columns, rows }: { columns: QueryResult['columns']; rows: string[][] }): VNode {
  const isSeriesColumn = columns.map(({ type }, index) => isNumericType(type) && (index > 0 || columns.length === 1));
  if (!isSeriesColumn.includes(true)) {
    return <p class="muted">A chart requires a numeric column after the first column.</p>;
  }
  if (rows.length > MAX_BARS) return <p class="muted">A chart supports up to {MAX_BARS} rows.</p>;
  const series = columns.flatMap(({ name }, index) =>
    isSeriesColumn[index] ? [{ label: name, data: rows.map((row) => Number(row[index])) }] : [],
  );
  return (
    <BarChart
      title="The result"
      labels={rows.map((row) => row.filter((_, index) => !isSeriesColumn[index]).join(' '))}
      series={series}
    />
  );
}

/** Runs the query again. Returns the reason why the downloaded result is incomplete, or null if it is complete. */
async function downloadResult(sql: string, format: string): Promise<string | null> {
  const response = await fetchApi(QUERY_ENDPOINT, { format }, { body: sql });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: `result.${format}` }).click();
  URL.revokeObjectURL(href);
  return response.headers.get(INCOMPLETE_HEADER);
}
