export interface PartitionRef {
  readonly topic: string;
  readonly partition: number;
}

export const formatTopicPartition = ({ topic, partition }: PartitionRef): string => `${topic}/${partition}`;

/** Nests partitions under their topics, as Kafka requests require. */
export function groupByTopic<T extends PartitionRef, Entry>(
  items: readonly T[],
  toRequestEntry: (item: T) => Entry,
): { topic: string; partitions: Entry[] }[] {
  return [...Map.groupBy(items, ({ topic }) => topic)].map(([topic, group]) => ({
    topic,
    partitions: group.map(toRequestEntry),
  }));
}

export type TopicResponses<Fields = unknown> = {
  topic: string;
  partitions: (Fields & { partition: number; errorCode: number })[];
}[];

/** The inverse of `groupByTopic`, for responses. */
export function flattenPartitions<Fields>(
  topics: TopicResponses<Fields>,
): (Fields & PartitionRef & { errorCode: number })[] {
  return topics.flatMap(({ topic, partitions }) => partitions.map((partition) => ({ ...partition, topic })));
}
