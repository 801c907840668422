import { json } from 'node:stream/consumers';
import { QUERY_ENDPOINT, REBUILD_ENDPOINT, REPORT_ENDPOINT } from '../../../lib/api/lake';
import { readBody } from '../../../lib/http/request-body';
import { callApi } from '../../../lib/http/client';
import { createDisconnectSignal } from '../../../lib/http/disconnect-signal';
import { mapErrorTo503, Problem } from '../../../lib/http/problem';
import type { ApiRouter } from '../../../lib/http/api-router';
import { KIB } from '../../../lib/support/units';
import { createQueryScope, type QueryScope } from './query-scope';
import type { LakeQuery, QueryService } from './query-service';
import { sendQueryResult } from './response';
import { validateReportOptions, isMonthInReport, createReportSql } from './report-sql';
import type { WorkerPool } from './worker-pool';

const MAX_SQL_BYTES = 256 * KIB;

/** Untrusted SQL is parsed in a worker, which has a time limit and a memory limit. */
async function findSqlScope(workerPool: WorkerPool, sql: string, signal: AbortSignal): Promise<QueryScope> {
  if (!/businessId/i.test(sql)) return {};
  return { businessIds: await workerPool.runJob({ kind: 'businessFilter', sql }, 'user', signal) };
}

export function addLakeRoutes(
  api: ApiRouter,
  queryService: QueryService,
  workerPool: WorkerPool,
  lakeUrl: string,
): void {
  api.addEndpoint(QUERY_ENDPOINT, async ({ format, committedOnly }, response, request) => {
    const sql = (await readBody(request, MAX_SQL_BYTES)).toString();
    if (sql.trim() === '') throw new Problem(400, 'The query is empty. Try: SELECT count(*) FROM orders');
    const scope = await mapErrorTo503(findSqlScope(workerPool, sql, createDisconnectSignal(response)));
    const query: LakeQuery = { createSql: () => sql, queue: 'user', format, scope, committedOnly };
    return sendQueryResult(queryService, query, response);
  });

  api.addEndpoint(REPORT_ENDPOINT, (options, response) => {
    validateReportOptions(options);
    const query: LakeQuery = {
      createSql: (hasStatuses) => createReportSql(options, hasStatuses),
      queue: 'builtIn',
      scope: createQueryScope(options.regionId, options.businessId),
      monthFilter: (orderMonth) => isMonthInReport(options, orderMonth),
      committedOnly: options.committedOnly,
    };
    return sendQueryResult(queryService, query, response);
  });

  api.addEndpoint(REBUILD_ENDPOINT, (options) => mapErrorTo503(callApi(lakeUrl, REBUILD_ENDPOINT, options).then(json)));
}
