import type { Properties } from './config-files';

export function createDurabilityConfig(brokerCount: number): Properties {
  const replicationFactor = Math.min(brokerCount, 3);
  const minInSyncReplicas = Math.min(replicationFactor, 2);
  return {
    'default.replication.factor': replicationFactor,
    'offsets.topic.replication.factor': replicationFactor,
    'transaction.state.log.replication.factor': replicationFactor,
    'share.coordinator.state.topic.replication.factor': replicationFactor,
    'min.insync.replicas': minInSyncReplicas,
    'transaction.state.log.min.isr': minInSyncReplicas,
    'share.coordinator.state.topic.min.isr': minInSyncReplicas,
    // The replicas share one machine, so only an fsync protects against a power failure.
    'log.flush.interval.messages': 1,
    // Neither records nor a group's offsets expire automatically.
    'log.retention.ms': -1,
    'offsets.retention.minutes': 2 ** 31 - 1,
  };
}

export const TOPIC_CONFIG: Properties = {
  'num.partitions': 3,
  // The broker decompresses every batch, so that consumers need no codec.
  'compression.type': 'uncompressed',
  // A record's age must not depend on its producer's clock.
  'log.message.timestamp.type': 'LogAppendTime',
};

export const FAST_RECOVERY_CONFIG: Properties = {
  'broker.heartbeat.interval.ms': 1000,
  'broker.session.timeout.ms': 6000,
  // A killed container does not reset connections, so only a timeout detects it. The defaults are about 30 s.
  'request.timeout.ms': 4000,
  'replica.socket.timeout.ms': 6000,
  'replica.lag.time.max.ms': 10_000,
  'socket.connection.setup.timeout.ms': 1500,
  'socket.connection.setup.timeout.max.ms': 2000,
  'group.initial.rebalance.delay.ms': 0,
  'group.coordinator.append.linger.ms': 0,
};

/** Kafka's defaults assume gigabytes of heap. These fit a thousand businesses in 200 MB. */
export const SMALL_HEAP_CONFIG: Properties = {
  // Completed replica fetches stay in the heap until they are purged.
  'fetch.purgatory.purge.interval.requests': 10,
  'producer.purgatory.purge.interval.requests': 100,
  'log.cleaner.dedupe.buffer.size': 8 * 2 ** 20,
  'offsets.topic.num.partitions': 3,
  'transaction.state.log.num.partitions': 3,
  'socket.request.max.bytes': 16 * 2 ** 20,
  'queued.max.request.bytes': 32 * 2 ** 20,
  'replica.fetch.response.max.bytes': 4 * 2 ** 20,
  'log.index.size.max.bytes': 2 ** 20,
};

export const LOGGING_CONFIG: Properties = {
  'appender.out.type': 'Console',
  'appender.out.name': 'out',
  'appender.out.layout.type': 'PatternLayout',
  'appender.out.layout.pattern': '%d{ISO8601} %p %c{1} %m%n',
  'rootLogger.level': 'WARN',
  'rootLogger.appenderRef.out.ref': 'out',
};
