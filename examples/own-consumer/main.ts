import { join } from 'node:path';
import {
  consume,
  DATA_SETTINGS,
  Database,
  type Db,
  inBulk,
  inRounds,
  isBusinessTopic,
  isDatabaseOutage,
  KAFKA_SETTINGS,
  KafkaCluster,
  ordersIn,
  runService,
  SERVICE_SETTINGS,
} from 'orderlakehouse/consumer';

interface Tables {
  refunds: { eventId: string; outletId: string };
}

const MIGRATIONS = {
  '001 refunds': {
    up: ({ schema }: Db<unknown>) =>
      schema
        .createTable('refunds')
        .addColumn('eventId', 'text', (column) => column.primaryKey())
        .addColumn('outletId', 'text')
        .execute(),
  },
};

runService('refunds', { ...SERVICE_SETTINGS, ...KAFKA_SETTINGS, ...DATA_SETTINGS }, (context) => {
  const { settings } = context;
  const database = new Database<Tables>(join(settings.OLH_DATA_DIR, 'refunds.sqlite'), MIGRATIONS);

  const handler = inRounds({
    lanes: 1,
    async work(records) {
      const refunds = ordersIn(settings.OLH_REGION_ID, records)
        .filter(({ kind }) => kind === 'refund')
        .map(({ eventId, outletId }) => ({ eventId, outletId }));
      // An order can be delivered more than once. The primary key makes the insert idempotent.
      await database.transact((db) => inBulk(refunds, (rows) => db.insertInto('refunds').orIgnore().values(rows)));
    },
    retry: { isOutage: isDatabaseOutage },
  });

  const cluster = new KafkaCluster(settings.OLH_KAFKA_BROKERS, 'refunds');
  return consume(context, { cluster, groupId: 'refunds', follows: isBusinessTopic, handler });
});
