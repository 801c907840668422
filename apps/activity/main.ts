import { join } from 'node:path';
import { getRecordOrigin } from '../../lib/kafka/record';
import { consume } from '../../lib/consumer/consume';
import { inRounds, type ConsumedRecord } from '../../lib/consumer/rounds';
import { Database } from '../../lib/db/database';
import { HdfsClient } from '../../lib/hdfs/client';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { KafkaProducer } from '../../lib/kafka/producer/producer';
import { monitorTopics } from '../../lib/service/monitor-topics';
import { runService } from '../../lib/service/run-service';
import { HealthTracker } from '../../lib/health/health-tracker';
import { ACTIVITY_GROUP, ACTIVITY_LOG, toActivityRecord } from '../../lib/topics/activity-log';
import { isBusinessTopic } from '../../lib/topics/business-orders';
import { NEW_ACCOUNTS, toAccountRecord } from '../../lib/topics/new-accounts';
import { Archive } from './archive';
import { filterFirstSeen } from './first-seen';
import { ACTIVITY_SETTINGS } from './settings';
import type { RawRecord } from './steps';
import { MIGRATIONS, type Tables } from './tables';
import { createActivityTopology } from './topology';

runService('activity', ACTIVITY_SETTINGS, (context) => {
  const { settings } = context;
  const regionId = settings.OLH_REGION_ID;
  const cluster = new KafkaCluster(settings.OLH_KAFKA_BROKERS, 'activity');
  const producer = new KafkaProducer(cluster, settings.OLH_SEND_TIMEOUT_MS);
  const database = new Database<Tables>(join(settings.OLH_DATA_DIR, 'activity.sqlite'), MIGRATIONS);
  const archive = new Archive(regionId, new HdfsClient(settings.OLH_WEBHDFS_URLS, settings.OLH_HDFS_USER), database);

  const topology = createActivityTopology({
    archiveRecords: (records) => archive.add(records),
    filterFirstSeen: (accounts) => filterFirstSeen(database, accounts),
    publishNewAccounts: (accounts) => producer.send(accounts.map(toAccountRecord)),
    publishActivity: (lines) => producer.send(lines.map(toActivityRecord)),
  });
  const toRawRecord = ({ record, batch }: ConsumedRecord): RawRecord => ({
    regionId,
    origin: getRecordOrigin(batch, record),
    record,
  });
  const handler = inRounds({
    lanes: settings.OLH_ACTIVITY_PARALLELISM,
    work: (records) => topology.push(records.map(toRawRecord)),
  });
  const consumer = consume(context, { cluster, groupId: ACTIVITY_GROUP, follows: isBusinessTopic, handler });
  const healthTracker = new HealthTracker(context.log);
  monitorTopics(context, healthTracker, cluster, [ACTIVITY_LOG, NEW_ACCOUNTS]);
  return { ...consumer, getReadinessErrors: () => [...healthTracker.listFailures(), ...consumer.getReadinessErrors()] };
});
