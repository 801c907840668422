import type { ComponentChildren, VNode } from 'preact';
import {
  KAFKA_ENDPOINTS,
  MAX_PREVIEW_BYTES,
  MESSAGES_PER_PAGE,
  type MessageView,
  type PartitionView,
  type TopicView,
} from '../../lib/api/kafka';
import { formatCount, formatLocalTime } from '../../lib/support/format';
import { useApiResponse } from '../api';
import { ApiResponse } from '../components/api-response';
import { Table } from '../components/table';
import { buildCurrentPageUrl, getQueryParameters, Link, useNavigationCount } from '../location';

/** A longer message value is collapsed to its first `SUMMARY_LENGTH` characters. */
const MAX_INLINE_VALUE_LENGTH = 60;
const SUMMARY_LENGTH = 34;

export type ClusterQuery = Readonly<{ regionId: string; dispatch?: boolean }>;

export const countMessages = ({ start, end }: PartitionView): number => (end ?? 0) - (start ?? 0);

function renderMessageValue({ value, bytes }: MessageView): ComponentChildren {
  if (!value || value.length <= MAX_INLINE_VALUE_LENGTH) return value ?? '–';
  return (
    <details>
      <summary>{value.slice(0, SUMMARY_LENGTH)}…</summary>
      {value}
      {bytes > MAX_PREVIEW_BYTES && ` … (${formatCount(bytes)} bytes in total)`}
    </details>
  );
}

export function TopicDetails({
  cluster,
  topic: { name, partitions },
}: {
  cluster: ClusterQuery;
  topic: TopicView;
}): VNode {
  const { before, partition: requestedPartition } = getQueryParameters();
  const selectedPartition = Number(
    requestedPartition ?? partitions.find((view) => countMessages(view) > 0)?.partition ?? 0,
  );
  const messagePage = useApiResponse<{ messages: MessageView[] }>(
    KAFKA_ENDPOINTS.messages,
    {
      ...cluster,
      topic: name,
      partition: selectedPartition,
      before,
    },
    { revision: useNavigationCount() },
  );
  return (
    <article>
      <h2>Topic {name}</h2>
      <Table
        label="Partitions"
        rows={partitions}
        columns={[
          [
            'Partition',
            ({ partition }) => (
              <Link
                to={buildCurrentPageUrl({ partition, before: undefined })}
                isCurrent={partition === selectedPartition}
              >
                Partition {partition}
              </Link>
            ),
          ],
          ['Leader', ({ leader }) => leader ?? <span class="error">None</span>],
          ['First offset', ({ start }) => start ?? '?', 'number'],
          ['Messages', (view) => (view.leader ? formatCount(countMessages(view)) : '?'), 'number'],
        ]}
      />
      <h2>Messages in partition {selectedPartition}</h2>
      <ApiResponse state={messagePage}>
        {({ messages }) =>
          messages.length === 0 ? (
            <p class="muted">This partition has no messages in this range.</p>
          ) : (
            <>
              <Table
                label="Messages"
                rows={messages}
                columns={[
                  ['Offset', ({ offset }) => offset, 'number'],
                  ['Written', ({ writtenAt }) => formatLocalTime(writtenAt)],
                  ['Key', ({ key }) => key ?? '–'],
                  ['Value', renderMessageValue, 'wrap mono'],
                ]}
              />
              {messages.length === MESSAGES_PER_PAGE && (
                <Link to={buildCurrentPageUrl({ partition: selectedPartition, before: messages.at(-1)?.offset })}>
                  Older messages
                </Link>
              )}
            </>
          )
        }
      </ApiResponse>
    </article>
  );
}
