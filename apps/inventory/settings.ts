import { DATA_SETTINGS, KAFKA_SETTINGS, SEND_SETTINGS, SERVICE_SETTINGS } from '../../lib/service/settings';

export const INVENTORY_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...KAFKA_SETTINGS,
  ...SEND_SETTINGS,
  ...DATA_SETTINGS,
} as const;
