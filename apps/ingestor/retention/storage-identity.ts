import type { HdfsClient } from '../../../lib/hdfs/client';
import { countLiveDataNodes, getFileSystemId } from '../../../lib/hdfs/health';
import type { KafkaCluster } from '../../../lib/kafka/cluster';
import { LogFollower } from '../../../lib/kafka/log-follower';
import { KafkaProducer } from '../../../lib/kafka/producer/producer';
import { TopicManager } from '../../../lib/kafka/admin/topic-manager';
import { coalesceCalls } from '../../../lib/support/async';
import { getDispatchQueue } from '../../../lib/topics/dispatch-queues';
import {
  type FileSystemState,
  readFileSystemState,
  STORAGE_IDS,
  toFileSystemRecord,
} from '../../../lib/topics/storage-ids';

/** Each id is the name of an empty directory, so reading it needs no DataNode. */
const MARKER_ROOT = '/storage-ids';
const GENERATION_PREFIX = 'generation-';

type MarkerKind = 'kafka' | 'queue';

/** The topic id that identifies each store, or `undefined` if it is not known. */
type StoreIds = Readonly<Record<MarkerKind, string | undefined>>;

export interface StorageIdentityOptions {
  readonly regionId: string;
  readonly hdfs: HdfsClient;
  readonly cluster: KafkaCluster;
  readonly dispatch: KafkaCluster | undefined;
}

/**
 * Detects a store that has restarted empty or from a backup, which otherwise appears healthy. Kafka records the id of
 * its HDFS, and HDFS the ids of its Kafka and dispatch queue. A mismatch persists until `acceptCurrentIds` is called.
 */
export class StorageIdentity {
  /** One message for each store that has been replaced, as of the last `check`. */
  mismatches: readonly string[] = [];
  private recordedState: FileSystemState | undefined;
  private readonly markerDirectory: string;
  private readonly follower: LogFollower;
  private readonly topicManager: TopicManager;
  private readonly producer: KafkaProducer;

  /** Updates `mismatches`, and records the ids that are not recorded yet. */
  readonly check = coalesceCalls(async (): Promise<readonly string[]> => {
    await this.topicManager.maintainTopics([STORAGE_IDS]);
    await this.follower.catchUp();
    const { hdfs, regionId } = this.options;
    const fileSystemId = await getFileSystemId(hdfs);
    const recorded = this.recordedState ?? { fileSystemId, generation: 0, wasReplaced: false };
    const isOtherFileSystem = recorded.fileSystemId !== fileSystemId;
    const currentIds = await this.fetchCurrentIds();
    const markers = await this.listMarkers();
    const isRestored = recorded.wasReplaced || Math.max(0, ...parseGenerations(markers)) < recorded.generation;
    const { missing, stale } = compareMarkers(markers, currentIds);

    const mismatches = [...new Set(stale.map((name) => describeLostLog(regionId, getMarkerKind(name))))];
    if (isOtherFileSystem) mismatches.push(describeOtherFileSystem(regionId, await countLiveDataNodes(hdfs)));
    else if (isRestored) mismatches.push(describeRestoredFileSystem(regionId));
    this.mismatches = mismatches;

    if (!this.recordedState || (isOtherFileSystem && !recorded.wasReplaced)) {
      await this.producer.send([toFileSystemRecord({ ...recorded, wasReplaced: isOtherFileSystem })]);
    }
    for (const name of missing) await hdfs.createDirectory(`${this.markerDirectory}/${name}`);
    return mismatches;
  });

  constructor(private readonly options: StorageIdentityOptions) {
    const { regionId, cluster } = options;
    this.markerDirectory = `${MARKER_ROOT}/${regionId}`;
    this.topicManager = new TopicManager(cluster);
    this.producer = new KafkaProducer(cluster);
    this.follower = new LogFollower(cluster, STORAGE_IDS.name, {
      visit: (records) => {
        for (const record of records) this.recordedState = readFileSystemState(record) ?? this.recordedState;
      },
      reset: () => {
        this.recordedState = undefined;
      },
    });
  }

  /** Records that the stores now in use belong together. */
  async acceptCurrentIds(): Promise<void> {
    const { hdfs } = this.options;
    await this.check();
    await this.advanceGeneration();
    const currentIds = await this.fetchCurrentIds();
    const { stale } = compareMarkers(await this.listMarkers(), currentIds);
    for (const name of stale) await hdfs.remove(`${this.markerDirectory}/${name}`);
    await this.check();
  }

  /** Makes every earlier backup of HDFS detectable. It also clears an HDFS mismatch, so call `check` first. */
  async advanceGeneration(): Promise<void> {
    const { hdfs } = this.options;
    const previousGenerations = parseGenerations(await this.listMarkers());
    const generation = Math.max(0, ...previousGenerations) + 1;
    const getPath = (markerGeneration: number): string =>
      `${this.markerDirectory}/${GENERATION_PREFIX}${markerGeneration}`;
    // This order keeps the generation in HDFS at least as high as Kafka's, despite failures and concurrent ingestors.
    await hdfs.createDirectory(getPath(generation));
    await this.producer.send([
      toFileSystemRecord({ fileSystemId: await getFileSystemId(hdfs), generation, wasReplaced: false }),
    ]);
    for (const previousGeneration of previousGenerations) await hdfs.remove(getPath(previousGeneration));
  }

  private async listMarkers(): Promise<string[]> {
    return (await this.options.hdfs.listDirectory(this.markerDirectory)).map(({ pathSuffix }) => pathSuffix);
  }

  private async fetchCurrentIds(): Promise<StoreIds> {
    const { regionId, cluster, dispatch } = this.options;
    // The region works without the dispatch cluster, so after a failure the last known queue id is used.
    await dispatch?.refreshMetadata().catch(() => undefined);
    return {
      kafka: cluster.topics.get(STORAGE_IDS.name)?.id,
      queue: dispatch?.topics.get(getDispatchQueue(regionId).name)?.id,
    };
  }
}

/** Returns the marker names for `currentIds` that `markers` lacks, and the `markers` of an earlier Kafka or queue. */
function compareMarkers(markers: readonly string[], currentIds: StoreIds): { missing: string[]; stale: string[] } {
  const expectedNames = Object.entries(currentIds).flatMap(([kind, id]) => (id === undefined ? [] : [`${kind}-${id}`]));
  const actualNames = markers.filter((name) => !isGeneration(name));
  return {
    missing: expectedNames.filter((name) => !actualNames.includes(name)),
    stale: actualNames.filter((name) => !expectedNames.includes(name) && currentIds[getMarkerKind(name)] !== undefined),
  };
}

const parseGenerations = (markers: readonly string[]): number[] =>
  markers.filter(isGeneration).map((name) => Number(name.slice(GENERATION_PREFIX.length)));

const isGeneration = (markerName: string): boolean => markerName.startsWith(GENERATION_PREFIX);

const getMarkerKind = (markerName: string): MarkerKind => (markerName.startsWith('queue-') ? 'queue' : 'kafka');

function describeLostLog(regionId: string, kind: MarkerKind): string {
  const loss =
    kind === 'kafka'
      ? `Kafka in region ${regionId} has lost its data, including its dead letters and any orders that were not yet in HDFS`
      : `The gateway's queue for region ${regionId} has lost its data, including any orders that were pending in it`;
  return `${loss}. See "Kafka's directory is lost" in docs/operations.md, then run olh reconcile.`;
}

function describeOtherFileSystem(regionId: string, liveDataNodeCount: number): string {
  const summary = `HDFS is another file system than the one that region ${regionId}'s orders were stored in, so Kafka trims nothing`;
  return liveDataNodeCount === 0
    ? `${summary}. No DataNode has joined it, as happens when only the NameNode's directory is lost. See "The NameNode's directory is lost" in docs/operations.md.`
    : `${summary}. See "All of HDFS is lost" in docs/operations.md, then run olh reconcile.`;
}

const describeRestoredFileSystem = (regionId: string): string =>
  `HDFS was restored to an earlier state, and may lack region ${regionId}'s later orders, so Kafka trims nothing. ` +
  'See "All of HDFS is lost" in docs/operations.md, then run olh reconcile.';
