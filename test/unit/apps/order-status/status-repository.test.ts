import { OrderStatusRepository } from '../../../../apps/order-status/status-repository';
import { MIGRATIONS, type Tables } from '../../../../apps/order-status/tables';
import { Database } from '../../../../lib/db/database';
import { ExportTracker } from '../../../../apps/order-status/export-tracker';

const ids = { eventId: 'e', businessId: 'b', regionId: 'r', stateId: 's', outletId: 'o' };
const createStatus = (status) => ({ ...ids, status, reason: null, updatedAt: '2026-06-11T00:00:00.000Z' });
const createRepository = () => new OrderStatusRepository(new Database<Tables>(':memory:', MIGRATIONS));

test.each([
  [['PENDING', 'CONFIRMED', 'PENDING'], 'CONFIRMED'],
  [['REJECTED', 'PENDING', 'FAILED'], 'REJECTED'],
  [['FAILED', 'PENDING'], 'FAILED'],
  [['FAILED', 'CONFIRMED'], 'CONFIRMED'],
])('the sequence %j results in %s', async (statuses, expectedStatus) => {
  const repository = createRepository();
  await repository.saveStatuses(statuses.map(createStatus));
  expect((await repository.findStatus('e')).status).toBe(expectedStatus);
});

test('an overdue order fails, and a change during an export leaves its block unexported', async () => {
  const database = new Database<Tables>(':memory:', MIGRATIONS);
  const repository = new OrderStatusRepository(database);
  const exportTracker = new ExportTracker(database);
  await repository.saveStatuses([createStatus('PENDING')]);
  const [block] = await exportTracker.listUnexported(new Set());
  const exportedFileNames = new Set([block.fileName]);
  await repository.failOverdueOrders(new Date('2026-06-10'), 'late');
  expect((await repository.findStatus('e')).status).toBe('PENDING');
  await repository.failOverdueOrders(new Date('2026-06-12'), 'late');
  await exportTracker.markExported(block);
  const [changedBlock] = await exportTracker.listUnexported(exportedFileNames);
  expect(await exportTracker.readRows(changedBlock)).toMatchObject([{ status: 'FAILED', reason: 'late' }]);
  await exportTracker.markExported(changedBlock);
  expect(await exportTracker.listUnexported(exportedFileNames)).toEqual([]);
  expect(await exportTracker.listUnexported(new Set())).toMatchObject([{ fileName: block.fileName }]);
});
