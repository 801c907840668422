import type { OrderStatus } from '../../lib/api/order-status';
import type { Handler } from '../../lib/consumer/handler';
import { readOrderLines } from '../../lib/consumer/orders';
import { inRounds } from '../../lib/consumer/rounds';
import { isDatabaseOutage } from '../../lib/db/database';
import { readLineIds } from '../../lib/order/stored-line';
import { readStockResult, STOCK_RESULTS } from '../../lib/topics/stock-results';
import type { OrderStatusRepository } from './status-repository';

/** Records each order as `PENDING`, and each stock result as its order's new status. */
export const createStatusHandler = (regionId: string, repository: OrderStatusRepository): Handler =>
  inRounds({
    // SQLite allows one writer at a time, and the handler does no other I/O.
    lanes: 1,
    async work(records) {
      const updatedAt = new Date().toISOString();
      const orderRecords = records.filter(({ batch }) => batch.topic !== STOCK_RESULTS.name);
      const resultRecords = records.filter(({ batch }) => batch.topic === STOCK_RESULTS.name);
      const statuses = readOrderLines(regionId, orderRecords)
        .map(readLineIds)
        .map(({ line, ...ids }): OrderStatus => ({ ...ids, status: 'PENDING', reason: null, updatedAt }));
      for (const { record, batch } of resultRecords) {
        const stockResult = readStockResult(record);
        if (stockResult) {
          const { eventId, businessId, stateId, outletId, result, reason } = stockResult;
          const status = result === 'APPROVED' ? 'CONFIRMED' : result;
          statuses.push({ eventId, businessId, regionId, stateId, outletId, status, reason, updatedAt });
        } else {
          batch.sendToDeadLetters(record, 'the record is not a valid stock result');
        }
      }
      await repository.saveStatuses(statuses);
    },
    retry: { isOutage: isDatabaseOutage },
  });
