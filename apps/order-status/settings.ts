import {
  DATA_SETTINGS,
  DISPATCH_SETTINGS,
  HDFS_SETTINGS,
  KAFKA_SETTINGS,
  SERVICE_SETTINGS,
} from '../../lib/service/settings';

export const ORDER_STATUS_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...KAFKA_SETTINGS,
  ...HDFS_SETTINGS,
  ...DATA_SETTINGS,
  ...DISPATCH_SETTINGS,
  OLH_PENDING_MINUTES: { type: 'number', exclusiveMinimum: 0, default: 60 },
} as const;
