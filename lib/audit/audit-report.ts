import { type AuditLine, type ViolationType, type Finding, createEmptyCounts } from '../api/audit';
import { getErrorMessage } from '../support/errors';

const MAX_FINDINGS = 10;

/** The result of an audit. Every violation is counted, and the first `MAX_FINDINGS` are listed. */
export class AuditReport {
  readonly counts = createEmptyCounts();
  readonly findings: Finding[] = [];
  /** The reasons that parts could not be audited, although the audit completed. */
  readonly failures: string[] = [];

  addViolation(type: ViolationType, location: string, count = 1): void {
    this.counts[type] += count;
    if (this.findings.length < MAX_FINDINGS) this.findings.push({ breach: type, where: location });
  }

  toLines(subject: string): AuditLine[] {
    const { counts, findings, failures } = this;
    return [{ subject, counts, findings }, ...failures.map((failure) => createFailureLine(subject, failure))];
  }
}

/** Reports an incomplete audit, so that it is not mistaken for one without violations. */
export const createFailureLine = (subject: string, cause: unknown): AuditLine => ({
  subject,
  failure: getErrorMessage(cause),
});

/** Runs `audit` and returns its output lines. An error becomes a failure line. */
export async function runAudit(subject: string, audit: (report: AuditReport) => Promise<void>): Promise<AuditLine[]> {
  const report = new AuditReport();
  try {
    await audit(report);
  } catch (error) {
    return [createFailureLine(subject, error)];
  }
  return report.toLines(subject);
}
