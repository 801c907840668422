import { DATA_SETTINGS, HDFS_SETTINGS, SERVICE_SETTINGS, type InferSettings } from '../../lib/service/settings';

export const LAKE_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...HDFS_SETTINGS,
  ...DATA_SETTINGS,
  OLH_LAKE_COMMIT_MS: { type: 'integer', minimum: 0, default: 15_000 },
  OLH_LAKE_KEEP_MINUTES: { type: 'number', exclusiveMinimum: 0, default: 60 },
  OLH_LAKE_MEMORY_MB: { type: 'integer', minimum: 256, default: 512 },
} as const;

export type LakeSettings = InferSettings<typeof LAKE_SETTINGS>;
