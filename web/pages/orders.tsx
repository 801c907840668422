import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { QueryResult } from '../../lib/api/lake';
import { ORDER_ENDPOINTS, ORDER_REF_FIELDS, type OrderRef } from '../../lib/api/orders';
import { toObjects } from '../../lib/api/results';
import { formatLocalTime } from '../../lib/support/format';
import { buildUrl, useApiResponse } from '../api';
import { ApiResponse, ErrorPanel } from '../components/api-response';
import { FilterField, FilterForm, IdInput } from '../components/filters';
import { IncompleteNotice } from '../components/incomplete-notice';
import { Table } from '../components/table';
import { getQueryParameters, Link, useNavigationCount } from '../location';
import { MAX_DISPLAYED_ORDERS, type OrderRow, useOrderTail } from './order-tail';
import { OrderTrace } from './order-trace';

const TAIL_START_MS = 5000;

const toOrderRef = (order: Partial<Record<keyof OrderRef, string>>): OrderRef =>
  Object.fromEntries(ORDER_REF_FIELDS.map((field) => [field, order[field]])) as OrderRef;

const toOrderRows = (result: QueryResult | undefined): OrderRow[] =>
  result ? (toObjects(result) as unknown as OrderRow[]) : [];

export function Orders(): VNode {
  const { id, businessId, eventId } = getQueryParameters();
  if (eventId) return <OrderTrace order={toOrderRef(getQueryParameters())} />;
  return (
    <>
      <FilterForm submitLabel="Find">
        <FilterField label="eventId or orderId" name="id" />
        <IdInput label="Business" field="businessId" />
      </FilterForm>
      {id ? <SearchResults id={id} businessId={businessId} /> : <LiveOrders businessId={businessId} />}
    </>
  );
}

const SearchResults = ({ id, businessId }: { id: string; businessId?: string }): VNode => (
  <ApiResponse
    state={useApiResponse<QueryResult>(ORDER_ENDPOINTS.find, { id, businessId }, { revision: useNavigationCount() })}
  >
    {(result) => (
      <>
        <IncompleteNotice causes={result.incompleteCauses} />
        {result.rows.length > 0 ? (
          <OrderTable orders={toOrderRows(result)} />
        ) : (
          <p class="muted">No such order was found.</p>
        )}
      </>
    )}
  </ApiResponse>
);

function LiveOrders({ businessId }: { businessId?: string }): VNode {
  const [isPaused, setPaused] = useState(false);
  const tail = useOrderTail(businessId, isPaused);
  // The search is repeated for the orders that were written after it, but before the tail had started.
  const [revision, setRevision] = useState(0);
  useEffect(() => {
    const timer = isPaused
      ? undefined
      : setTimeout(() => setRevision((previousRevision) => previousRevision + 1), TAIL_START_MS);
    return () => clearTimeout(timer);
  }, [businessId, isPaused]);
  const storedOrders = useApiResponse<QueryResult>(ORDER_ENDPOINTS.find, { businessId }, { revision });
  const orders = [
    ...new Map([...tail.orders, ...toOrderRows(storedOrders.data)].map((order) => [order.eventId, order])).values(),
  ].sort((a, b) => b.receivedAt.localeCompare(a.receivedAt));
  const errorMessage = tail.errorMessage ?? (orders.length === 0 ? storedOrders.errorMessage : undefined);
  return (
    <>
      <div class="controls">
        <button class="outline" onClick={() => setPaused(!isPaused)}>
          {isPaused ? 'Resume' : 'Pause'}
        </button>
        <span class="muted">
          {isPaused ? 'Paused.' : 'Orders appear as they are written to HDFS. Under load, only a sample is shown.'}
        </span>
      </div>
      <IncompleteNotice causes={storedOrders.data?.incompleteCauses} />
      {errorMessage && <ErrorPanel>{errorMessage}</ErrorPanel>}
      {orders.length > 0 ? (
        <OrderTable orders={orders.slice(0, MAX_DISPLAYED_ORDERS)} />
      ) : (
        !errorMessage && (
          <p class="muted" aria-busy={!storedOrders.data}>
            Waiting for orders…
          </p>
        )
      )}
    </>
  );
}

const OrderTable = ({ orders }: { orders: OrderRow[] }): VNode => (
  <Table
    label="Orders"
    rows={orders}
    getRowKey={({ eventId }) => eventId}
    columns={[
      ['eventId', (order) => <Link to={buildUrl('/orders', toOrderRef(order))}>{order.eventId}</Link>, 'mono'],
      ['Received', ({ receivedAt }) => formatLocalTime(receivedAt)],
      ['Region', ({ regionId }) => regionId],
      ['Business', ({ businessId }) => businessId],
      ['Outlet', ({ outletId }) => outletId],
      ['orderId', ({ orderId }) => String(orderId ?? '–').slice(0, 100)],
      ['Kind', ({ kind }) => kind ?? 'sale'],
    ]}
  />
);
