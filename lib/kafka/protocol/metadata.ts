import type { KafkaRequest } from '../network/connection';
import { createFlexibleRequest } from './flexible';

export interface TopicMetadata {
  readonly name: string;
  /** Distinguishes a topic from an earlier one of the same name. */
  readonly id: string;
  /** The broker id of each partition's leader, or -1. */
  readonly leaders: readonly number[];
  /** For each partition, a number that increases with every leader election. */
  readonly leaderEpochs: readonly number[];
  /** The broker ids of each partition's replicas. */
  readonly replicas: readonly (readonly number[])[];
}

export interface ClusterMetadata {
  /** `host:port` by broker id. */
  readonly brokers: ReadonlyMap<number, string>;
  readonly topics: ReadonlyMap<string, TopicMetadata>;
}

/** Requests all topics instead of naming any, so it never triggers automatic topic creation. */
export function createMetadataRequest(): KafkaRequest<ClusterMetadata> {
  return createFlexibleRequest(
    { apiName: 'Metadata', apiKey: 3, apiVersion: 12 },
    (writer) =>
      writer
        .writeNullArray() // topics
        .writeInt8(0) // allow automatic topic creation
        .writeInt8(0), // include authorized operations
    (reader) => {
      const brokers = reader.readStructs((): [number, string] => {
        const brokerId = reader.readInt32();
        const host = reader.readCompactString();
        const port = reader.readInt32();
        reader.readCompactString(); // rack
        return [brokerId, `${host}:${port}`];
      });
      reader.readCompactString(); // cluster id
      reader.readInt32(); // controller id

      const topics = reader.readStructs((): [string, TopicMetadata] => {
        reader.readInt16(); // error code, which is set only for topics requested by name
        const name = reader.readCompactString();
        const id = reader.readUuid();
        const leaders: number[] = [];
        const leaderEpochs: number[] = [];
        const replicas: number[][] = [];
        reader.forward(1); // is internal
        reader.readStructs(() => {
          reader.readInt16(); // error code, which a leader id of -1 also indicates
          const partition = reader.readInt32();
          leaders[partition] = reader.readInt32();
          leaderEpochs[partition] = reader.readInt32();
          replicas[partition] = reader.readInt32Array();
          reader.readInt32Array(); // in-sync replicas
          reader.readInt32Array(); // offline replicas
        });
        reader.readInt32(); // authorized operations
        return [name, { name, id, leaders, leaderEpochs, replicas }];
      });
      return { brokers: new Map(brokers), topics: new Map(topics) };
    },
  );
}
