import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type GroupView, KAFKA_ENDPOINTS, type KafkaView } from '../../lib/api/kafka';
import type { PlatformStatus } from '../../lib/api/status';
import { sumBy } from '../../lib/support/collections';
import { formatCount } from '../../lib/support/format';
import { buildUrl, STATUS_ENDPOINT, useApiResponse } from '../api';
import { ApiResponse, ErrorPanel } from '../components/api-response';
import { Stage } from '../components/flow';
import { Table } from '../components/table';
import { buildCurrentPageUrl, getQueryParameters, Link } from '../location';
import { type ClusterQuery, countMessages, TopicDetails } from './kafka-topic';

const DISPATCH_CLUSTER_ID = 'dispatch';

export const Kafka = (): VNode => (
  <ApiResponse state={useApiResponse<PlatformStatus>(STATUS_ENDPOINT, {}, { pollIntervalMs: 10_000 })}>
    {({ regions, services }) => {
      const regionIds = regions.map(({ regionId }) => regionId);
      const [firstRegionId] = regionIds;
      if (firstRegionId === undefined) {
        return <ErrorPanel>No ingestor is responding. The console reads Kafka only through an ingestor.</ErrorPanel>;
      }
      const { cluster = firstRegionId } = getQueryParameters();
      const clusters = services.some(({ name }) => name === 'gateway')
        ? [...regionIds, DISPATCH_CLUSTER_ID]
        : regionIds;
      return (
        <>
          <nav aria-label="Cluster">
            <ul>
              {clusters.map((id) => (
                <li>
                  <Link to={buildUrl('/kafka', { cluster: id })} isCurrent={id === cluster}>
                    {id === DISPATCH_CLUSTER_ID ? 'Dispatch' : `Region ${id}`}
                  </Link>
                </li>
              ))}
            </ul>
          </nav>
          <ClusterDetails
            cluster={
              cluster === DISPATCH_CLUSTER_ID ? { regionId: firstRegionId, dispatch: true } : { regionId: cluster }
            }
          />
        </>
      );
    }}
  </ApiResponse>
);

const getTotalLag = ({ lag }: GroupView): number => sumBy(Object.values(lag), Number);

const findTopicWithHighestLag = ({ lag }: GroupView): string | undefined =>
  Object.entries(lag).sort(([, a], [, b]) => b - a)[0]?.[0];

function ClusterDetails({ cluster }: { cluster: ClusterQuery }): VNode {
  const [filter, setFilter] = useState('');
  const { topic: selectedTopicName } = getQueryParameters();
  return (
    <ApiResponse state={useApiResponse<KafkaView>(KAFKA_ENDPOINTS.view, cluster, { pollIntervalMs: 3000 })}>
      {({ brokers, topics, groups }) => {
        const topic = topics.find(({ name }) => name === selectedTopicName);
        const leaders = topics.flatMap(({ partitions }) => partitions.map(({ leader }) => leader));
        return (
          <div class="split">
            <section>
              <h2>Topics</h2>
              <input
                type="search"
                value={filter}
                aria-label="Filter topics"
                placeholder="Filter by name"
                onInput={(event) => setFilter(event.currentTarget.value)}
              />
              <Table
                label="Topics"
                rows={topics.filter(({ name }) => name.includes(filter.trim()))}
                columns={[
                  [
                    'Topic',
                    ({ name }) => (
                      <Link
                        to={buildCurrentPageUrl({ topic: name, partition: undefined, before: undefined })}
                        isCurrent={name === selectedTopicName}
                      >
                        {name}
                      </Link>
                    ),
                  ],
                  [
                    'Messages',
                    ({ partitions }) =>
                      partitions.every(({ leader }) => leader) ? formatCount(sumBy(partitions, countMessages)) : '?',
                    'number',
                  ],
                ]}
              />
            </section>
            <section>
              {topic && <TopicDetails cluster={cluster} topic={topic} />}
              <h2>Brokers</h2>
              <ul class="flow unconnected">
                {brokers.map(({ address, isLive }) => (
                  <Stage name={address} isHealthy={isLive} state={isLive ? 'Live' : 'Unavailable'}>
                    Leads {formatCount(leaders.filter((leader) => leader === address).length)} partitions
                  </Stage>
                ))}
              </ul>
              <h2>Consumer groups</h2>
              <Table
                label="Consumer groups"
                rows={groups}
                columns={[
                  ['Group', ({ groupId }) => groupId],
                  ['Lag', (group) => formatCount(getTotalLag(group)), 'number'],
                  topic
                    ? [`Lag in ${topic.name}`, ({ lag }) => formatCount(lag[topic.name] ?? 0), 'number']
                    : ['Topic with highest lag', (group) => findTopicWithHighestLag(group) ?? '–'],
                ]}
              />
            </section>
          </div>
        );
      }}
    </ApiResponse>
  );
}
