import { useEffect, useState } from 'preact/hooks';
import { type OrderRef, TAIL_PATH } from '../../lib/api/orders';
import type { StoredOrder } from '../../lib/order/schema';
import { getErrorMessage } from '../../lib/support/errors';
import { fetchApi } from '../api';

export const MAX_DISPLAYED_ORDERS = 50;
const RECONNECT_DELAY_MS = 2000;

export type OrderRow = OrderRef & Pick<StoredOrder, 'outletId' | 'orderId' | 'kind'>;

/** Streams the orders that have been written to HDFS since the page was opened, newest first. */
export function useOrderTail(
  businessId: string | undefined,
  isPaused: boolean,
): { orders: OrderRow[]; errorMessage?: string } {
  const [orders, setOrders] = useState<OrderRow[]>([]);
  const [errorMessage, setErrorMessage] = useState<string>();
  useEffect(() => setOrders([]), [businessId]);
  useEffect(() => {
    const abortController = new AbortController();
    const { signal } = abortController;
    async function readOrderStream(): Promise<void> {
      const { body } = await fetchApi({ path: TAIL_PATH }, { businessId, sample: true }, { signal });
      setErrorMessage(undefined);
      if (!body) return;
      // Not every browser supports async iteration of a ReadableStream.
      const reader = body.pipeThrough(new TextDecoderStream()).getReader();
      let partialLine = '';
      let chunk = await reader.read();
      while (!chunk.done) {
        const lines = (partialLine + chunk.value).split('\n');
        partialLine = lines.pop() ?? '';
        const newOrders = lines.slice(-MAX_DISPLAYED_ORDERS).reverse().map(parseOrderRow);
        setOrders((previousOrders) => [...newOrders, ...previousOrders].slice(0, MAX_DISPLAYED_ORDERS));
        chunk = await reader.read();
      }
    }
    async function readWithReconnect(): Promise<void> {
      while (!signal.aborted) {
        await readOrderStream().catch((error: unknown) => {
          if (!signal.aborted) setErrorMessage(getErrorMessage(error));
        });
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
      }
    }
    if (!isPaused) void readWithReconnect();
    return () => abortController.abort();
  }, [businessId, isPaused]);
  return { orders, errorMessage };
}

function parseOrderRow(line: string): OrderRow {
  const order = JSON.parse(line) as StoredOrder;
  return { ...order, orderDate: order.orderTime.slice(0, 10) };
}
