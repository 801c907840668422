import { MINUTE_MS } from '../support/units';
import type { Metadata } from './actions';

type Properties = Metadata['configuration'];

/** If this property is set, other engines omit expired `txn` actions from their checkpoints. */
const TRANSACTION_RETENTION = 'delta.setTransactionRetentionDuration';

// Spark treats property names as case-insensitive.
const isSameName = (name: string, expectedName: string): boolean => name.toLowerCase() === expectedName.toLowerCase();

const getProperty = (properties: Properties, expectedName: string): string | undefined =>
  Object.entries(properties).find(([name]) => isSameName(name, expectedName))?.[1];

export const isAppendOnly = (properties: Properties): boolean =>
  getProperty(properties, 'delta.appendOnly')?.toLowerCase() === 'true';

/**
 * Returns `properties` with the log and data file retention set to `retentionMs`, so that other engines apply the same
 * value, and without `TRANSACTION_RETENTION`, so that other engines drop no `txn` action.
 */
export function declareRetention(properties: Properties, retentionMs: number): Properties {
  const interval =
    retentionMs % MINUTE_MS === 0
      ? `interval ${retentionMs / MINUTE_MS} minutes`
      : `interval ${Math.ceil(retentionMs / 1000)} seconds`;
  const retentionProperties = {
    'delta.logRetentionDuration': interval,
    'delta.deletedFileRetentionDuration': interval,
  };
  const managedNames = [...Object.keys(retentionProperties), TRANSACTION_RETENTION];
  const otherEntries = Object.entries(properties).filter(
    ([name]) => !managedNames.some((managedName) => isSameName(name, managedName)),
  );
  return { ...Object.fromEntries(otherEntries), ...retentionProperties };
}
