// Runs queries sequentially in a child process, which can be killed if it exceeds DuckDB's soft memory limit.
import { on } from 'node:events';
import { type DuckDBConnection, quoteLiteral, withDuckDb } from '../../lib/db/duckdb';
import { getErrorMessage } from '../../lib/support/errors';
import { MIB } from '../../lib/support/units';
import { findBusinessFilter } from './query/business-filter';
import { getWorkerLimitMb, MEMORY_CHECK_INTERVAL_MS } from './query/memory-limits';
import { runQuery } from './query/run-query';
import type { JobResult, WorkerJob, WorkerReply } from './query/worker-jobs';
import { runConversion } from './uncommitted/run-conversion';

const [memoryArgument, ...allowedDirectories] = process.argv.slice(2);
const memoryMb = Number(memoryArgument);
// eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- process is an EventEmitter, but is declared as an interface.
const jobs = on(process, 'message');

/** DuckDB rejects any statement on a connection with an open result. */
const hasOpenResult = (db: DuckDBConnection): Promise<boolean> =>
  db.run('SELECT 1').then(
    () => false,
    () => true,
  );

function runJob(db: DuckDBConnection, job: WorkerJob): Promise<JobResult> {
  switch (job.kind) {
    case 'query':
      return runQuery(db, job);
    case 'conversion':
      return runConversion(db, job);
    case 'businessFilter':
      return findBusinessFilter(db, job.sql);
  }
}

async function runNextJob(db: DuckDBConnection): Promise<void> {
  const [job] = (await jobs.next()).value as [WorkerJob];
  // The pool enforces the same limit from outside, but only on Linux.
  const watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > getWorkerLimitMb(memoryMb) * MIB) process.kill(process.pid, 'SIGKILL');
  }, MEMORY_CHECK_INTERVAL_MS);
  const reply = await runJob(db, job).then(
    (result): WorkerReply => ({ result }),
    async (error: unknown): Promise<WorkerReply> => ({
      error: getErrorMessage(error),
      isSystemError: error instanceof Error && 'syscall' in error,
      hasOpenResult: await hasOpenResult(db),
    }),
  );
  clearInterval(watchdog);
  process.send?.(reply);
}

/** Opening a database costs as much as a small query, so the jobs share one. Each job has its own connection. */
async function runJobLoop(): Promise<void> {
  await withDuckDb({ memoryMb }, async (db, withConnection) => {
    // DuckDB's asynchronous reads are for remote files, and slow down the opening of small local ones.
    await db.run(`
      SET async_threads = 0;
      SET allowed_directories = [${allowedDirectories.map(quoteLiteral).join()}];
      SET enable_external_access = false;
      SET lock_configuration = true`);
    while (process.connected) await withConnection(runNextJob);
  });
}

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
void runJobLoop();
