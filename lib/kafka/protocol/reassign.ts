import type { KafkaRequest } from '../network/connection';
import { createFlexibleRequest } from './flexible';

/** @param replicasByPartition The broker ids that each partition of `topic` should have. */
export const createReassignRequest = (
  topic: string,
  replicasByPartition: readonly (readonly number[])[],
  timeoutMs: number,
): KafkaRequest<{ errorCode: number }[]> =>
  createFlexibleRequest(
    { apiName: 'AlterPartitionReassignments', apiKey: 45, apiVersion: 0 },
    (writer) =>
      writer
        .writeInt32(timeoutMs)
        .writeStructs([topic], (name) =>
          writer
            .writeCompactString(name)
            .writeStructs([...replicasByPartition.entries()], ([partition, replicas]) =>
              writer.writeInt32(partition).writeInt32Array(replicas),
            ),
        ),
    (reader) => {
      const requestResult = { errorCode: reader.readInt16() };
      reader.readCompactString(); // error message
      const partitions = reader.readStructs(() => {
        reader.readCompactString(); // topic
        return reader.readStructs(() => {
          reader.readInt32(); // partition
          const errorCode = reader.readInt16();
          reader.readCompactString(); // error message
          return { errorCode };
        });
      });
      return [requestResult, ...partitions.flat()];
    },
  );
