import type { Platform } from '../support/platform';

const isBusinessTopic = (topic: string) => /^\d{9}$/.test(topic);

/** Counts the records in the topics that match `topicFilter`, and those that the group has not committed. */
export function getGroupProgress(platform: Platform, groupId: string, topicFilter = isBusinessTopic) {
  return platform.kafka.withAdmin(async (admin) => {
    const topics = (await admin.listTopics()).filter(topicFilter);
    const progress = { recordCount: 0, lag: 0 };
    for (const { topic, partitions } of await admin.fetchOffsets({ groupId, topics })) {
      for (const { partition, high } of await admin.fetchTopicOffsets(topic)) {
        const { offset } = partitions.find((committed) => committed.partition === partition);
        progress.recordCount += Number(high);
        progress.lag += Number(high) - Math.max(Number(offset), 0);
      }
    }
    return progress;
  });
}

/** Reads upstream consumers first, so that zero lag everywhere means that no record is between two consumers. */
export async function getLagByConsumer(platform: Platform) {
  const getLag = async (name: string, topicFilter?: typeof isBusinessTopic) =>
    (await getGroupProgress(platform, `orderLakeHouse${name}Group`, topicFilter)).lag;
  return {
    producer: await getLag('Producer091', (topic) => topic === 'dispatch.091'),
    ingestor: await getLag('Ingestor'),
    inventory: await getLag('Inventory'),
    orderStatus: await getLag('OrderStatus'),
    activity: await getLag('Activity'),
  };
}
