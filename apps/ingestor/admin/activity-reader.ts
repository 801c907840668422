import { ACTIVITY_TYPES, type ActivityLine, type ActivitySummary, type ActivityType } from '../../../lib/api/activity';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { TopicReader } from '../../../lib/kafka/log-reader';
import { sleep } from '../../../lib/support/async';
import { ACTIVITY_LOG, createActivityLineReader } from '../../../lib/topics/activity-log';

const POLL_INTERVAL_MS = 250;

export interface ActivityQuery {
  readonly businessId: string | undefined;
  readonly type: ActivityType | undefined;
  readonly follow: boolean;
  readonly summary: boolean;
}

/** Streams the lines of the region's activity log that match `query` as NDJSON, or their counts if `query.summary`. */
export async function* streamActivity(
  regionId: string,
  cluster: KafkaCluster,
  query: ActivityQuery,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const counts = Object.fromEntries(ACTIVITY_TYPES.map((type) => [type, 0])) as ActivitySummary;
  const toNdjsonLine = (value: object): string => `${JSON.stringify({ regionId, ...value })}\n`;
  for await (const lines of readActivityLines(cluster, query.follow && !query.summary, signal)) {
    const matchingLines = lines.filter(
      ({ type, origin }) => type === (query.type ?? type) && origin.topic === (query.businessId ?? origin.topic),
    );
    if (query.summary) {
      for (const { type } of matchingLines) counts[type]++;
    } else {
      yield matchingLines.map(toNdjsonLine).join('');
    }
  }
  if (query.summary) yield toNdjsonLine(counts);
}

async function* readActivityLines(
  cluster: KafkaCluster,
  follow: boolean,
  signal: AbortSignal,
): AsyncGenerator<ActivityLine[]> {
  const parseRecord = createActivityLineReader();
  const reader = new TopicReader(cluster, ACTIVITY_LOG.name);
  do {
    signal.throwIfAborted();
    for await (const { records } of reader.readNewRecords()) {
      yield records.map(parseRecord).filter((line) => line !== undefined);
    }
    if (follow) await sleep(POLL_INTERVAL_MS, signal);
  } while (follow);
}
