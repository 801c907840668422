import type { Command } from 'commander';
import {
  AUDIT_ENDPOINT,
  type AuditCounts,
  type AuditLine,
  type AuditProgress,
  type AuditProgressLine,
  createEmptyCounts,
  VIOLATION_TYPES,
} from '../../lib/api/audit';
import { sumBy } from '../../lib/support/collections';
import { formatCount } from '../../lib/support/format';
import { parseJsonLines } from '../../lib/support/lines';
import { ConsoleClient, rethrowStreamError } from '../console-client';
import { type ConsoleOptions, createConsoleCommand, createIdParser } from '../options';
import { printJson, printTable, sanitizeText } from '../output';
import { ProgressPrinter } from '../progress';

interface VerifyOptions extends ConsoleOptions {
  readonly region?: string;
  readonly business?: string;
  readonly json?: boolean;
}

const COUNT_LABELS: Record<keyof AuditCounts, string> = {
  records: 'Records in Kafka',
  landed: 'Orders in HDFS',
  onTheirWay: 'Pending',
  queueRecords: 'Records in the dispatch queues',
  queued: 'Pending in the dispatch queues',
  deadLetters: 'Dead letters',
  tableRows: 'Rows in the table',
  missing: 'Missing',
  doubled: 'Duplicated',
  altered: 'Altered',
  torn: 'Incomplete lines',
};
const COUNT_NAMES = Object.keys(COUNT_LABELS) as (keyof AuditCounts)[];

export const createVerifyCommand = (): Command =>
  createConsoleCommand(
    'verify',
    'Audit Kafka against the day files, and the day files against the table. Exits with 1 if there is a violation or the audit is incomplete.',
    'olh verify --business 000000001',
  )
    .option('--region <id>', 'only this region', createIdParser('regionId'))
    .option('--business <id>', 'only this business', createIdParser('businessId'))
    .option('--json', 'print JSON')
    .action(runAudit);

async function runAudit({ url, region: regionId, business: businessId, json }: VerifyOptions): Promise<void> {
  const response = await new ConsoleClient(url).requestStream(AUDIT_ENDPOINT, { regionId, businessId, progress: true });
  const lines = await readAuditLines(response).catch(rethrowStreamError);
  const audits = lines.filter((line) => 'counts' in line);
  const failures = lines.filter((line) => 'failure' in line);
  const findings = audits.flatMap((audit) => audit.findings);
  const totals = createEmptyCounts();
  for (const { counts } of audits) {
    for (const name of COUNT_NAMES) totals[name] += counts[name];
  }
  if (businessId !== undefined && failures.length === 0 && COUNT_NAMES.every((name) => totals[name] === 0)) {
    throw new Error(`No records were found for business ${businessId}.`);
  }

  const hasViolations = VIOLATION_TYPES.some((type) => totals[type] > 0);
  const ok = !hasViolations && failures.length === 0;
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, ...totals, findings, failures });

  const visibleNames = COUNT_NAMES.filter((name) => totals.queueRecords > 0 || !name.startsWith('queue'));
  printTable(visibleNames.map((name) => [COUNT_LABELS[name], formatCount(totals[name])]));
  console.log();
  for (const finding of findings) console.log(sanitizeText(`${COUNT_LABELS[finding.breach]}: ${finding.where}`));
  for (const { subject, failure } of failures) console.log(sanitizeText(`${subject} could not be audited: ${failure}`));
  if (ok) console.log('Nothing is missing, duplicated or altered.');
}

/** Returns the result lines sorted by subject, since the audits run concurrently, and prints their progress. */
async function readAuditLines(response: AsyncIterable<Buffer>): Promise<AuditLine[]> {
  const lines: AuditLine[] = [];
  const progressBySubject = new Map<string, AuditProgress>();
  using _printer = new ProgressPrinter(() => formatProgress([...progressBySubject.values()]));
  for await (const line of parseJsonLines<AuditLine | AuditProgressLine>(response)) {
    if ('progress' in line) progressBySubject.set(line.subject, line.progress);
    else lines.push(line);
  }
  return lines.sort((a, b) => a.subject.localeCompare(b.subject));
}

function formatProgress(audits: readonly AuditProgress[]): string {
  const formatSum = (name: keyof AuditProgress): string => formatCount(sumBy(audits, (progress) => progress[name]));
  return `Audited ${formatSum('completedParts')} of ${formatSum('totalParts')} topics and partitions, ${formatSum('dayFileReads')} day file reads`;
}
