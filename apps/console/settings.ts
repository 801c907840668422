import { HEALTH_CHECK_SETTINGS } from '../../lib/health/settings';
import {
  DATA_SETTINGS,
  DISPATCH_SETTINGS,
  HDFS_SETTINGS,
  type InferSettings,
  SERVICE_SETTINGS,
  URL_LIST_SCHEMA,
} from '../../lib/service/settings';

export const CONSOLE_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...HDFS_SETTINGS,
  ...HEALTH_CHECK_SETTINGS,
  ...DISPATCH_SETTINGS,
  OLH_INGESTOR_URLS: URL_LIST_SCHEMA,
  ...DATA_SETTINGS,
  OLH_LAKE_URL: { type: 'string', pattern: '^http://' },
  OLH_QUERY_SECONDS: { type: 'integer', minimum: 1, default: 30 },
  OLH_QUERY_MAX_ROWS: { type: 'integer', minimum: 1, default: 100_000 },
  OLH_QUERY_MEMORY_MB: { type: 'integer', minimum: 64, default: 512 },
  OLH_DEPLOYMENT: { enum: ['local', 'docker'], default: 'local' },
} as const;

export type ConsoleSettings = InferSettings<typeof CONSOLE_SETTINGS>;
