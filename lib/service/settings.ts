import envSchema from 'env-schema';
import { createIdSchema } from '../order/schema';
import { getErrorMessage } from '../support/errors';
import type { ScalarSchemas, InferValue } from '../http/scalar-schema';
import { SEND_TIMEOUT_MS } from '../kafka/producer/defaults';

/** Each setting either has a default or is required, so none is ever undefined. */
export type InferSettings<Schemas extends ScalarSchemas> = {
  readonly [Name in keyof Schemas]: InferValue<Schemas[Name]>;
};

/** A comma-separated list, which is parsed to an array of strings. */
export const LIST_SCHEMA = { type: 'string', separator: ',' } as const;

/** The settings of every service: its listen address, its log level and the host names that it accepts. */
export const SERVICE_SETTINGS = {
  OLH_HOST: { type: 'string', default: '127.0.0.1' },
  OLH_PORT: { type: 'integer', minimum: 1, maximum: 65_535 },
  OLH_LOG_LEVEL: { enum: ['debug', 'info', 'warn', 'error', 'silent'], default: 'info' },
  OLH_ALLOWED_HOSTS: { ...LIST_SCHEMA, default: '' },
} as const;

export const BROKER_LIST_SCHEMA = { ...LIST_SCHEMA, pattern: '^[\\w.-]+:\\d+(,[\\w.-]+:\\d+)*$' } as const;

/** The region that a service belongs to, and the bootstrap brokers of that region's Kafka cluster. */
export const KAFKA_SETTINGS = {
  OLH_REGION_ID: createIdSchema('regionId'),
  OLH_KAFKA_BROKERS: BROKER_LIST_SCHEMA,
} as const;

/** `OLH_DISPATCH_BROKERS` is empty if the deployment has no gateway. */
export const DISPATCH_SETTINGS = { OLH_DISPATCH_BROKERS: { ...LIST_SCHEMA, default: '' } } as const;

export const SEND_SETTINGS = {
  OLH_SEND_TIMEOUT_MS: { type: 'integer', minimum: 100, maximum: 15_000, default: SEND_TIMEOUT_MS },
} as const;

export const URL_LIST_SCHEMA = { ...LIST_SCHEMA, pattern: '^http://[\\w.-]+:\\d+(,http://[\\w.-]+:\\d+)*$' } as const;

export const HDFS_SETTINGS = {
  OLH_WEBHDFS_URLS: URL_LIST_SCHEMA,
  OLH_HDFS_USER: { type: 'string', minLength: 1, default: 'hadoop' },
} as const;

/** The directory in which a service stores its local files, such as a SQLite database. */
export const DATA_SETTINGS = { OLH_DATA_DIR: { type: 'string', minLength: 1 } } as const;

export type ServiceSettings = InferSettings<typeof SERVICE_SETTINGS>;

export class SettingsError extends Error {}

/**
 * Reads and validates settings from the environment.
 * @throws SettingsError that names every missing or malformed setting.
 */
export function readSettings<Schemas extends ScalarSchemas>(schemas: Schemas): InferSettings<Schemas> {
  try {
    return envSchema({ schema: { type: 'object', properties: schemas, required: Object.keys(schemas) } });
  } catch (error) {
    throw new SettingsError(getErrorMessage(error));
  }
}
