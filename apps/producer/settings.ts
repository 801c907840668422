import {
  DISPATCH_SETTINGS,
  KAFKA_SETTINGS,
  SEND_SETTINGS,
  SERVICE_SETTINGS,
  type InferSettings,
} from '../../lib/service/settings';

export const PRODUCER_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...KAFKA_SETTINGS,
  ...DISPATCH_SETTINGS,
  ...SEND_SETTINGS,
  OLH_MAX_BUSINESSES: { type: 'integer', minimum: 1, default: 1000 },
} as const;

export type ProducerSettings = InferSettings<typeof PRODUCER_SETTINGS>;
