import type { ComponentChildren, VNode } from 'preact';
import { ORDER_ENDPOINTS, type OrderRef, type TraceResult, type TraceStep } from '../../lib/api/orders';
import type { StoredOrder } from '../../lib/order/schema';
import { formatCount, formatMoney } from '../../lib/support/format';
import { buildUrl, useApiResponse } from '../api';
import { ApiResponse } from '../components/api-response';
import { Stage } from '../components/flow';
import { MetricList } from '../components/metric-list';
import { Table } from '../components/table';
import { Link } from '../location';

export function OrderTrace({ order }: { order: OrderRef }): VNode {
  // A recent order may not have reached every stage yet, so its trace is polled.
  const isRecent = Date.now() - Date.parse(order.receivedAt) < 60_000;
  const trace = useApiResponse<TraceResult>(ORDER_ENDPOINTS.trace, order, {
    pollIntervalMs: isRecent ? 2000 : undefined,
  });
  return (
    <article>
      <h2 class="mono">{order.eventId}</h2>
      <ApiResponse state={trace}>
        {({ kafka, file, table }) => (
          <>
            <ol class="flow">
              <TraceStage
                name="Kafka"
                step={kafka}
                notFoundText="Not found near its receive time. It may have been trimmed"
              >
                {({ topic, partition, offset }) => (
                  <Link to={buildUrl('/kafka', { cluster: order.regionId, topic, partition, before: offset + 1 })}>
                    Topic {topic}, partition {partition}, offset {offset}
                  </Link>
                )}
              </TraceStage>
              <TraceStage name="Day file" step={file} notFoundText="Not found">
                {({ path, lineNumber }) => `Line ${formatCount(lineNumber)} of ${path}`}
              </TraceStage>
              <TraceStage name="Table" step={table} notFoundText="Not found yet">
                {({ folder }) => folder}
              </TraceStage>
              {table.found?.status && (
                <Stage
                  name="Stock"
                  isHealthy={{ CONFIRMED: true, REJECTED: false, FAILED: false }[table.found.status]}
                  state={table.found.status}
                >
                  {table.found.reason}
                </Stage>
              )}
            </ol>
            {file.found && (
              <OrderDetails order={JSON.parse(file.found.line) as StoredOrder} total={table.found?.total} />
            )}
          </>
        )}
      </ApiResponse>
    </article>
  );
}

interface TraceStageProps<Match> {
  readonly name: string;
  readonly step: TraceStep<Match>;
  readonly notFoundText: string;
  readonly children: (match: Match) => ComponentChildren;
}

function TraceStage<Match>({ name, step: { found, problem }, notFoundText, children }: TraceStageProps<Match>): VNode {
  if (found) {
    return (
      <Stage name={name} isHealthy state="Found">
        {children(found)}
      </Stage>
    );
  }
  return <Stage name={name} isHealthy={problem ? false : undefined} state={problem ?? notFoundText} />;
}

const OrderDetails = ({ order, total }: { order: StoredOrder; total?: string }): VNode => (
  <>
    <MetricList
      metrics={{
        Total: total ? `${formatMoney(total)} ${order.currency ?? ''}` : '…',
        Outlet: order.outletId,
        'Order time': order.orderTime,
      }}
    />
    <Table
      label="Products"
      rows={order.products}
      columns={[
        ['Product', ({ name }) => name, 'wrap'],
        ['Quantity', ({ quantity }) => quantity, 'number'],
        ['Price', ({ price }) => price, 'number'],
        ['Discount', ({ discount }) => discount ?? '–', 'number'],
      ]}
    />
    <details>
      <summary>All fields</summary>
      <pre>{JSON.stringify(order, null, 2)}</pre>
    </details>
  </>
);
