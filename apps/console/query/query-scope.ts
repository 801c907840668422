import { quoteLiteral } from '../../../lib/db/duckdb';
import type { Partition } from '../../../lib/lake/schema';

/** The orders that a query can read. An absent field selects all regions or businesses. */
export interface QueryScope {
  readonly regionId?: string | undefined;
  /** Never empty. */
  readonly businessIds?: readonly string[] | undefined;
}

export const createQueryScope = (regionId: string | undefined, businessId: string | undefined): QueryScope => ({
  regionId,
  businessIds: businessId === undefined ? undefined : [businessId],
});

export const isRegionInScope = (scope: QueryScope, regionId: string): boolean =>
  regionId === (scope.regionId ?? regionId);

export const isPartitionInScope = (scope: QueryScope, { regionId, businessId }: Partition): boolean =>
  isRegionInScope(scope, regionId) && (scope.businessIds?.includes(businessId) ?? true);

/** Returns the condition that selects the rows of the scope's businesses. */
export const createBusinessConditionSql = ({ businessIds }: QueryScope): string =>
  businessIds ? `businessId IN (${businessIds.map(quoteLiteral).join()})` : 'true';
