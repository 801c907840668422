import {
  DATA_SETTINGS,
  HDFS_SETTINGS,
  KAFKA_SETTINGS,
  SEND_SETTINGS,
  SERVICE_SETTINGS,
  type InferSettings,
} from '../../lib/service/settings';

export const ACTIVITY_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...KAFKA_SETTINGS,
  ...SEND_SETTINGS,
  ...HDFS_SETTINGS,
  ...DATA_SETTINGS,
  OLH_ACTIVITY_PARALLELISM: { type: 'integer', minimum: 1, maximum: 16, default: 3 },
} as const;

export type ActivitySettings = InferSettings<typeof ACTIVITY_SETTINGS>;
