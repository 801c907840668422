import { join } from 'node:path';
import { consume } from '../../lib/consumer/consume';
import { Database } from '../../lib/db/database';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { KafkaProducer } from '../../lib/kafka/producer/producer';
import { monitorTopics } from '../../lib/service/monitor-topics';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { isBusinessTopic } from '../../lib/topics/business-orders';
import { INVENTORY_GROUP, STOCK_RESULTS } from '../../lib/topics/stock-results';
import { createReservationHandler } from './reservation-handler';
import { INVENTORY_SETTINGS } from './settings';
import { createStockApi } from './stock-api';
import { StockRepository } from './stock-repository';
import { MIGRATIONS, type Tables } from './tables';

runService('inventory', INVENTORY_SETTINGS, (context) => {
  const { settings } = context;
  const cluster = new KafkaCluster(settings.OLH_KAFKA_BROKERS, 'inventory');
  const database = new Database<Tables>(join(settings.OLH_DATA_DIR, 'inventory.sqlite'), MIGRATIONS);
  const repository = new StockRepository(database);
  const producer = new KafkaProducer(cluster, settings.OLH_SEND_TIMEOUT_MS);
  const handler = createReservationHandler(settings.OLH_REGION_ID, repository, producer);
  const consumer = consume(context, { cluster, groupId: INVENTORY_GROUP, follows: isBusinessTopic, handler });
  const healthTracker = new HealthTracker(context.log);
  monitorTopics(context, healthTracker, cluster, [STOCK_RESULTS]);
  return {
    ...consumer,
    getReadinessErrors: () => [...healthTracker.listFailures(), ...consumer.getReadinessErrors()],
    api: createStockApi(repository, settings.OLH_ALLOWED_HOSTS),
  };
});
