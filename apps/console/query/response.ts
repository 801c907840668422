import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { INCOMPLETE_HEADER, LAKE_EMPTY_HEADER } from '../../../lib/api/lake';
import { createDisconnectSignal } from '../../../lib/http/disconnect-signal';
import { mapErrorTo503 } from '../../../lib/http/problem';
import type { LakeQuery, QueryService } from './query-service';

const CONTENT_TYPES = {
  json: 'application/json',
  csv: 'text/csv; charset=utf-8',
  parquet: 'application/vnd.apache.parquet',
};

/** Clients limit the size of a response's headers, Node.js to 16 KiB. */
const MAX_HEADER_LENGTH = 4000;

const toHeaderValue = (text: string): string => text.replaceAll(/[^ -~]/g, ' ').slice(0, MAX_HEADER_LENGTH);

/** Runs `query`, and streams its result as the body of `response`. */
export async function sendQueryResult(
  queryService: QueryService,
  query: LakeQuery,
  response: ServerResponse,
): Promise<void> {
  const { stream, byteLength, isLakeEmpty, incompleteCauses } = await mapErrorTo503(
    queryService.runQuery(query, createDisconnectSignal(response)),
  );
  response.writeHead(200, {
    'content-type': CONTENT_TYPES[query.format ?? 'json'],
    'content-length': byteLength,
    [LAKE_EMPTY_HEADER]: String(isLakeEmpty),
    ...(incompleteCauses.length > 0 && { [INCOMPLETE_HEADER]: toHeaderValue(incompleteCauses.join(' ')) }),
  });
  try {
    await pipeline(stream, response);
  } finally {
    // `pipeline` leaves its source open if the client had already disconnected.
    stream.destroy();
  }
}
