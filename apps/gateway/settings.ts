import {
  BROKER_LIST_SCHEMA,
  LIST_SCHEMA,
  SEND_SETTINGS,
  SERVICE_SETTINGS,
  type InferSettings,
} from '../../lib/service/settings';

const OPTIONAL_STRING_SCHEMA = { type: 'string', default: '' } as const;

export const GATEWAY_SETTINGS = {
  ...SERVICE_SETTINGS,
  ...SEND_SETTINGS,
  OLH_DISPATCH_BROKERS: BROKER_LIST_SCHEMA,
  OLH_GATEWAY_HOST: SERVICE_SETTINGS.OLH_HOST,
  OLH_GATEWAY_PORT: SERVICE_SETTINGS.OLH_PORT,
  /** The host on which the container's port is published, if it differs from `OLH_GATEWAY_HOST`. */
  OLH_PUBLISHED_HOST: OPTIONAL_STRING_SCHEMA,
  OLH_TLS_CERT_FILE: OPTIONAL_STRING_SCHEMA,
  OLH_TLS_KEY_FILE: OPTIONAL_STRING_SCHEMA,
  OLH_BEHIND_TLS_PROXY: { type: 'boolean', default: false },
  OLH_RATE_LIMIT: { type: 'integer', minimum: 1, default: 200 },
  /** New day files per token and minute. */
  OLH_DAY_FILE_LIMIT: { type: 'integer', minimum: 1, default: 3000 },
  OLH_JWKS_URL: OPTIONAL_STRING_SCHEMA,
  OLH_JWT_ISSUER: OPTIONAL_STRING_SCHEMA,
  OLH_JWT_AUDIENCE: OPTIONAL_STRING_SCHEMA,
  OLH_ORDER_STATUS_URLS: { ...LIST_SCHEMA, default: '' },
} as const;

export type GatewaySettings = InferSettings<typeof GATEWAY_SETTINGS>;
