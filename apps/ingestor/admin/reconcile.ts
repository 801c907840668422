import type { AuditLine } from '../../../lib/api/audit';
import { Problem } from '../../../lib/http/problem';
import type { Auditor } from '../audit/auditor';
import type { StorageIdentity } from '../retention/storage-identity';

/**
 * Accepts a replaced store, provided that HDFS has every order that is still in Kafka. Resolves with the cleared
 * mismatches.
 * @throws Problem 409 unless `force`, if the audit finds an order missing or can't be completed.
 */
export async function reconcileStorage(
  identity: StorageIdentity,
  auditor: Auditor,
  force: boolean,
): Promise<readonly string[]> {
  const mismatches = await identity.check();
  if (mismatches.length === 0) return [];
  if (!force) await assertNothingMissing(await auditor.start(undefined));
  await identity.acceptCurrentIds();
  return mismatches;
}

async function assertNothingMissing(auditLines: AsyncIterable<AuditLine>): Promise<void> {
  const forceHint = 'Nothing was changed; --force skips this check.';
  let missingCount = 0;
  for await (const line of auditLines) {
    if ('failure' in line) {
      throw new Problem(409, `${line.subject} could not be audited: ${line.failure}. ${forceHint}`);
    }
    missingCount += line.counts.missing;
  }
  if (missingCount === 0) return;
  throw new Problem(
    409,
    `${missingCount} orders are missing from HDFS, and retention would delete Kafka's copy. Store them with olh read-again first. ${forceHint}`,
  );
}
