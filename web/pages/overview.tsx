import type { ComponentChildren, VNode } from 'preact';
import { NOT_RESPONDING, type PlatformStatus, type RegionStatus, type ServiceStatus } from '../../lib/api/status';
import { formatBytes, formatCount } from '../../lib/support/format';
import { STATUS_ENDPOINT, useApiResponse } from '../api';
import { ApiResponse, ErrorPanel } from '../components/api-response';
import { FirstOrder } from '../components/first-order';
import { Stage } from '../components/flow';
import { MetricList } from '../components/metric-list';
import { Link } from '../location';

const OPTIONAL_SERVICE_TITLES = { inventory: 'Inventory', 'order-status': 'Order status', activity: 'Activity' };
const HDFS_SERVICES = ['namenode', 'datanode', 'journalnode', 'zookeeper', 'zkfc'];
const MAX_BLOCKED_BUSINESSES_SHOWN = 5;

export function Overview(): VNode {
  return (
    <ApiResponse state={useApiResponse<PlatformStatus>(STATUS_ENDPOINT, {}, { pollIntervalMs: 1000 })}>
      {(status) => {
        const regionIds = [
          ...new Set([...status.regions, ...status.services].flatMap(({ regionId }) => regionId ?? [])),
        ].sort();
        return (
          <>
            <ProblemSummary {...status} />
            {regionIds.map((regionId) => (
              <RegionOverview key={regionId} regionId={regionId} status={status} />
            ))}
          </>
        );
      }}
    </ApiResponse>
  );
}

/** An unresponsive service is the likely root cause, so the errors of the other services are then collapsed. */
function ProblemSummary({ problems, services }: PlatformStatus): VNode | null {
  const unhealthy = services.filter(({ healthy }) => !healthy);
  const unresponsive = unhealthy.filter(({ problem }) => problem === NOT_RESPONDING);
  const notReady = unhealthy.filter((service) => !unresponsive.includes(service));
  if (problems.length + unhealthy.length === 0) return null;
  return (
    <ErrorPanel>
      {unresponsive.length > 0 && (
        <p>
          <strong>Not responding: {unresponsive.map(({ id }) => id).join(', ')}</strong>
        </p>
      )}
      {problems.map((problem) => (
        <p>{problem}</p>
      ))}
      {notReady.length > 0 && (
        <details open={unresponsive.length === 0}>
          <summary>Not ready: {notReady.map(({ id }) => id).join(', ')}</summary>
          {notReady.map(({ id, problem }) => (
            <p>
              <strong>{id}</strong> {problem}
            </p>
          ))}
        </details>
      )}
    </ErrorPanel>
  );
}

function formatHealth(healthyCount: number, serviceCount: number): string {
  if (healthyCount === serviceCount) return 'Healthy';
  return serviceCount > 1 ? `${healthyCount} of ${serviceCount} healthy` : 'Unhealthy';
}

interface ServiceStageProps {
  readonly name: string;
  readonly services: readonly ServiceStatus[];
  readonly children?: ComponentChildren;
}

function ServiceStage({ name, services, children }: ServiceStageProps): VNode | null {
  if (services.length === 0) return null;
  const healthyCount = services.filter(({ healthy }) => healthy).length;
  const backlog = services[0]?.backlog;
  return (
    <Stage name={name} isHealthy={healthyCount === services.length} state={formatHealth(healthyCount, services.length)}>
      {children ?? (backlog && `${formatCount(backlog.records)} unread records`)}
    </Stage>
  );
}

function RegionOverview({ regionId, status }: { regionId: string; status: PlatformStatus }): VNode {
  const { hdfs, lake } = status;
  const region = status.regions.find((other) => other.regionId === regionId);
  const findServices = (...names: string[]): ServiceStatus[] =>
    status.services.filter((service) => names.includes(service.name) && (service.regionId ?? regionId) === regionId);
  const [producer] = findServices('producer');
  const optionalServices = Object.entries(OPTIONAL_SERVICE_TITLES).filter(([name]) => findServices(name).length > 0);
  return (
    <article aria-label={`Region ${regionId}`}>
      <h2>Region {regionId}</h2>
      {producer && region?.businesses === 0 && status.healthy && (
        <FirstOrder producerUrl={producer.url} regionId={regionId} />
      )}
      {region && <RegionMetrics {...region} />}
      <ol class="flow">
        <ServiceStage
          name="Gateway"
          services={[...findServices('gateway'), ...findServices('kafka').filter((broker) => !broker.regionId)]}
        >
          {region?.queue && `${formatCount(region.queue.orders)} pending`}
        </ServiceStage>
        <ServiceStage name="Producer" services={findServices('producer')} />
        <ServiceStage name="Kafka" services={findServices('kafka').filter((broker) => broker.regionId)}>
          {region?.kafkaDisk && `${formatBytes(region.kafkaDisk.freeBytes)} free`}
        </ServiceStage>
        <ServiceStage name="Ingestor" services={findServices('ingestor')}>
          {region?.kafkaDisk && `${formatCount(region.lag - (region.queue?.orders ?? 0))} to ingest`}
        </ServiceStage>
        <ServiceStage name="HDFS" services={findServices(...HDFS_SERVICES)}>
          {hdfs && `${formatBytes(hdfs.freeBytes)} free`}
        </ServiceStage>
        <ServiceStage name="Table" services={findServices('lake')}>
          {lake && `${formatCount(lake.rows)} rows, ${lake.behindSeconds.toFixed(0)} s lag`}
        </ServiceStage>
      </ol>
      {optionalServices.length > 0 && (
        <ul class="flow unconnected">
          {optionalServices.map(([name, title]) => (
            <ServiceStage name={title} services={findServices(name)} />
          ))}
        </ul>
      )}
      {region && region.waits.length > 0 && (
        <ErrorPanel>
          {region.waits.slice(0, MAX_BLOCKED_BUSINESSES_SHOWN).map(({ businessId, cause }) => (
            <p>
              Business {businessId} is blocked: {cause}
            </p>
          ))}
          {region.waits.length > MAX_BLOCKED_BUSINESSES_SHOWN && (
            <p>More businesses are blocked. Their orders are retained in Kafka.</p>
          )}
        </ErrorPanel>
      )}
    </article>
  );
}

const formatFreshness = (lag: number, oldestPendingSeconds: number): string =>
  lag === 0 ? 'Up to date' : `${oldestPendingSeconds.toFixed(1)} s lag`;

/** `kafkaDisk` is undefined while Kafka is not responding, in which case the lag is unknown. */
const RegionMetrics = ({
  ordersPerSecond,
  lag,
  oldestUnlandedSeconds,
  businesses,
  openDeadLetters,
  kafkaDisk,
}: RegionStatus): VNode => (
  <MetricList
    metrics={{
      'Orders per second': ordersPerSecond < 10 ? ordersPerSecond.toFixed(1) : formatCount(ordersPerSecond),
      Lag: kafkaDisk ? formatCount(lag) : '?',
      Freshness: kafkaDisk ? formatFreshness(lag, oldestUnlandedSeconds) : '?',
      Businesses: formatCount(businesses),
      'Dead letters': openDeadLetters > 0 ? <Link to="/dead-letters">{formatCount(openDeadLetters)}</Link> : '0',
    }}
  />
);
