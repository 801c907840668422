import {
  DISPATCH_SETTINGS,
  HDFS_SETTINGS,
  KAFKA_SETTINGS,
  LIST_SCHEMA,
  SERVICE_SETTINGS,
  type InferSettings,
} from '../../lib/service/settings';
import { HEALTH_CHECK_SETTINGS } from '../../lib/health/settings';

export const INGESTOR_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...KAFKA_SETTINGS,
  ...HDFS_SETTINGS,
  ...HEALTH_CHECK_SETTINGS,
  ...DISPATCH_SETTINGS,
  OLH_INSTANCE_ID: { type: 'string', pattern: '^[\\w-]{1,100}$', default: 'ingestor' },
  // An append is about ten sequential round trips. Higher values add no throughput, and starve Kafka on a small machine.
  OLH_MAX_APPENDS: { type: 'integer', minimum: 1, maximum: 256, default: 32 },
  // Each open file uses two threads and about 300 KB on each of its DataNodes.
  OLH_MAX_OPEN_FILES: { type: 'integer', minimum: 0, maximum: 2000, default: 256 },
  OLH_ID_CACHE_MB: { type: 'integer', minimum: 0, default: 512 },
  OLH_KEEP_HOURS: { type: 'number', exclusiveMinimum: 0, default: 168 },
  OLH_CONSUMER_GROUPS: { ...LIST_SCHEMA, default: '' },
  OLH_HAS_INVENTORY: { type: 'boolean', default: false },
  OLH_HAS_ACTIVITY: { type: 'boolean', default: false },
} as const;

export type IngestorSettings = InferSettings<typeof INGESTOR_SETTINGS>;
