import type { VNode } from 'preact';
import { type QueryResult, REPORT_ENDPOINT, REPORT_GROUPS } from '../../lib/api/lake';
import { formatGroupLabel, formatReportAmount, type ReportRow } from '../../lib/api/report-display';
import { toObjects } from '../../lib/api/results';
import { formatCount } from '../../lib/support/format';
import { useApiResponse } from '../api';
import { ApiResponse } from '../components/api-response';
import { BarChart } from '../components/bar-chart';
import { FilterField, FilterForm, IdInput } from '../components/filters';
import { IncompleteNotice } from '../components/incomplete-notice';
import { type Column, Table } from '../components/table';
import { buildCurrentPageUrl, getQueryParameters, Link, useNavigationCount } from '../location';
import { fillTimeGaps } from './sales-gaps';

const MAX_BARS = 20;
const AMOUNT_HEADINGS = {
  gross: 'Gross',
  discounts: 'Discounts',
  refunds: 'Refunds',
  net: 'Net',
  rejected: 'Rejected',
  averageBasket: 'Average basket',
};

export function Sales(): VNode {
  const { by = 'day', businessId, regionId, from, to, timeZone } = getQueryParameters();
  const query = {
    by,
    businessId,
    regionId,
    from,
    to,
    timeZone,
    acrossRegions: true,
    // An outlet id is unique only within its business.
    acrossBusinesses: by !== 'outlet',
  };
  const report = useApiResponse<QueryResult>(REPORT_ENDPOINT, query, { revision: useNavigationCount() });
  return (
    <>
      <FilterForm submitLabel="Apply">
        <input type="hidden" name="by" value={by} />
        <IdInput label="Business" field="businessId" />
        <IdInput label="Region" field="regionId" />
        <FilterField label="From" name="from" type="date" />
        <FilterField label="To" name="to" type="date" />
        <FilterField label="Time zone" name="timeZone" placeholder="Each order's time zone" />
      </FilterForm>
      <nav aria-label="Group by">
        <ul>
          {REPORT_GROUPS.map((group) => (
            <li>
              <Link to={buildCurrentPageUrl({ by: group })} isCurrent={group === by}>
                By {group}
              </Link>
            </li>
          ))}
        </ul>
      </nav>
      <ApiResponse state={report}>
        {(result) => (
          <>
            <IncompleteNotice causes={result.incompleteCauses} />
            <SalesReport result={result} by={by} isSingleBusiness={Boolean(businessId)} />
          </>
        )}
      </ApiResponse>
    </>
  );
}

function SalesReport({
  result,
  by,
  isSingleBusiness,
}: {
  result: QueryResult;
  by: string;
  isSingleBusiness: boolean;
}): VNode {
  if (result.rows.length === 0) {
    return <p class="muted">{result.isLakeEmpty ? 'The table has no orders yet.' : 'No orders match.'}</p>;
  }
  const rowsByCurrency = Map.groupBy(toObjects(result) as ReportRow[], ({ currency }) => currency);
  return (
    <>
      {[...rowsByCurrency].map(([currency, rows]) => (
        <CurrencySection
          key={currency}
          by={by}
          title={`Net sales ${currency ? `in ${currency}` : 'with no currency'}`}
          rows={rows}
          isSingleBusiness={isSingleBusiness}
        />
      ))}
    </>
  );
}

interface CurrencySectionProps {
  readonly by: string;
  readonly title: string;
  readonly rows: ReportRow[];
  readonly isSingleBusiness: boolean;
}

function CurrencySection({ by, title, rows, isSingleBusiness }: CurrencySectionProps): VNode {
  const isTimeGroup = by === 'day' || by === 'hour';
  const sortedRows = isTimeGroup ? rows : rows.toSorted((a, b) => Number(b.net) - Number(a.net));
  const bars = isTimeGroup ? fillTimeGaps(by, rows) : sortedRows.filter((row) => row[by] !== null).slice(0, MAX_BARS);
  const formatLabel = (row: ReportRow): string =>
    (by === 'outlet' && !isSingleBusiness ? `${String(row.businessId)} / ` : '') + formatGroupLabel(by, row);
  const amountColumns = Object.entries(AMOUNT_HEADINGS)
    .filter(([name]) => rows[0]?.[name] !== undefined)
    .map(([name, heading]): Column<ReportRow> => [heading, (row) => formatReportAmount(name, row) ?? '–', 'number']);
  const heading = !isTimeGroup && rows.length > MAX_BARS + 1 ? `${title}: the top ${MAX_BARS}` : title;
  return (
    <article>
      <h2>{heading}</h2>
      <BarChart
        title={`${heading}, by ${by}`}
        labels={bars.map(formatLabel)}
        series={[{ label: 'Net', data: bars.map(({ net }) => Number(net)) }]}
      />
      <Table
        label={title}
        rows={by === 'day' ? rows.toReversed() : sortedRows}
        columns={[
          [by.replace(/./, (initial) => initial.toUpperCase()), formatLabel, by === 'product' ? 'wrap' : undefined],
          ['Orders', ({ orders }) => formatCount(Number(orders)), 'number'],
          ...amountColumns,
        ]}
      />
    </article>
  );
}
