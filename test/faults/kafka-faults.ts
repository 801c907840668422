import assert from 'node:assert/strict';
import { KafkaCluster } from '../../lib/kafka/cluster';
import { createKafkajsRequest } from '../../lib/kafka/protocol/kafkajs-request';
import { STATE_IDS } from '../support/load-generator';
import { createOrder, generateBusinessId } from '../support/orders';
import { waitUntil } from '../support/wait-until';
import type { Fault } from './fault-run';

const INGESTOR_GROUP_ID = 'orderLakeHouseIngestorGroup';

export const KAFKA_FAULTS: Fault[] = [
  {
    name: 'Partition leader killed',
    isInShortRun: true,
    async inject(run) {
      const { proxy, isProduce, getProcessByPort } = run.cluster;
      const request = await proxy.interceptNext(isProduce);
      request.release();
      await getProcessByPort(request.port).stop('SIGKILL');
      await run.waitForRecovery();
    },
  },
  {
    name: 'Kafka controller killed',
    async inject(run) {
      await run.cluster.findKafkaController().stop('SIGKILL');
      await run.waitForRecovery();
    },
  },
  {
    name: 'Group coordinator killed between two audits',
    async inject(run) {
      const { platform, addresses, getProcessByPort } = run.cluster;
      async function assertAuditPasses() {
        const { status, stdout } = await platform.runOlh('verify', '--business', run.loadGenerator.businessIds[0]);
        assert.equal(status, 0, stdout);
      }
      await assertAuditPasses();
      const cluster = new KafkaCluster(addresses.brokers, 'test');
      const { coordinator } = await cluster
        .sendToAnyBroker('metadata', createKafkajsRequest('GroupCoordinator', 2, { groupId: INGESTOR_GROUP_ID }), 5000)
        .finally(() => cluster.close());
      await getProcessByPort(coordinator.port).stop('SIGKILL');
      await run.waitForRecovery();
      await assertAuditPasses();
    },
  },
  {
    name: 'Two of three brokers killed',
    async inject(run) {
      const { getProcesses, platform } = run.cluster;
      const remainingBroker = run.pickRandom(getProcesses('kafka'));
      const killedBrokers = getProcesses('kafka').filter((broker) => broker !== remainingBroker);
      await Promise.all(killedBrokers.map((broker) => broker.stop('SIGKILL')));

      // These orders may be stored despite the 503, so they use businesses that the checker does not read.
      const orders = [
        ...STATE_IDS.map((stateId) => createOrder('000000001', { stateId })),
        createOrder(generateBusinessId()),
      ];
      const responses = await Promise.all(orders.map((order) => platform.postOrder(order)));
      assert.deepEqual(
        responses.map(({ status }) => status),
        [503, 503, 503, 503],
      );
      for (const broker of killedBrokers) broker.start();
      await run.waitForRecovery();
    },
  },
  {
    name: "Topic created with one replica, then that replica's broker killed",
    async inject(run) {
      const { loadGenerator, cluster } = run;
      const businessId = generateBusinessId();
      await cluster.platform.kafka.createTopic(businessId, { 'min.insync.replicas': '1' }, 1);
      await run.waitUntilIngested(await loadGenerator.postToEveryState([businessId]));
      const { leader } = await waitUntil(async () => {
        const { topics } = await cluster.platform.kafka.withAdmin((admin) =>
          admin.fetchTopicMetadata({ topics: [businessId] }),
        );
        assert.deepEqual(
          topics[0].partitions.map(({ isr }) => isr.length),
          [3, 3, 3],
        );
        return topics[0].partitions[0];
      });
      assert.equal((await cluster.platform.kafka.getTopicConfig(businessId))['min.insync.replicas'], '2');
      await cluster.getProcesses('kafka')[leader - 1].stop('SIGKILL');
      await run.waitForRecovery([...loadGenerator.businessIds, businessId]);
    },
  },
  {
    name: 'Connection closed during a produce request',
    async inject(run) {
      const request = await run.cluster.proxy.interceptNext(run.cluster.isProduce);
      await request.forwardBytes(run.getRandomInteger(1, request.bytes.length - 1));
      request.disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Produce response lost',
    isInShortRun: true,
    async inject(run) {
      const { proxy, isProduce, platform, getProcess } = run.cluster;
      const readDuplicateCount = () =>
        platform.readMetric(getProcess('ingestor').spec.url, 'olh_orders_repeated_total');
      const initialCount = await readDuplicateCount();
      await (await proxy.interceptNext(isProduce)).dropResponse();
      await run.waitForRecovery();
      await waitUntil(async () =>
        assert.ok((await readDuplicateCount()) > initialCount, 'Expected olh_orders_repeated_total to increase'),
      );
    },
  },
  {
    name: 'Group offsets reset to the earliest',
    async inject(run) {
      const { getProcess, platform } = run.cluster;
      const ingestor = getProcess('ingestor');
      await run.waitUntilIngested(run.loadGenerator.acknowledgements.slice(-1));
      await ingestor.stop();
      for (const topic of run.loadGenerator.businessIds) {
        await waitUntil(() =>
          platform.kafka.withAdmin((admin) =>
            admin.resetOffsets({ groupId: INGESTOR_GROUP_ID, topic, earliest: true }),
          ),
        );
      }
      ingestor.start();
      await run.waitForRecovery();
      assert.ok(
        (await platform.readMetric(ingestor.spec.url, 'olh_orders_repeated_total')) > 0,
        'Expected olh_orders_repeated_total to be positive after the offset reset',
      );
    },
  },
  {
    name: 'Drained topic deleted, then recreated with more records',
    async inject(run) {
      const { loadGenerator, cluster } = run;
      const { kafka } = cluster.platform;
      const scope = { businessId: generateBusinessId(), stateId: STATE_IDS[0] };
      const orderCount = run.getRandomInteger(3, 20);
      await run.waitUntilIngested(await loadGenerator.postOrders(scope, orderCount));
      await cluster.platform.waitUntilCommitted(scope.businessId, orderCount);

      // While suspended, the ingestor cannot observe that the topic is missing or ends before its offset.
      cluster.getProcess('ingestor').sendSignal('SIGSTOP');
      await kafka.withAdmin((admin) => admin.deleteTopics({ topics: [scope.businessId], timeout: 10_000 }));
      await waitUntil(async () =>
        assert.ok(!(await kafka.withAdmin((admin) => admin.listTopics())).includes(scope.businessId)),
      );
      await loadGenerator.postOrders(scope, 3 * orderCount);
      cluster.getProcess('ingestor').sendSignal('SIGCONT');
      await run.waitForRecovery([...loadGenerator.businessIds, scope.businessId]);
    },
  },
];
