import type { KafkaRequest } from '../network/connection';
import type { TopicConfig } from '../admin/topic-config';
import { createFlexibleRequest } from './flexible';
import { createKafkajsRequest } from './kafkajs-request';

export const ResourceType = { TOPIC: 2, BROKER: 4 } as const;
const SET_OPERATION = 0;

interface DescribeConfigsResponse {
  readonly resources: readonly {
    readonly errorCode: number;
    readonly resourceName: string;
    readonly configEntries: readonly { readonly configName: string; readonly configValue: string }[];
  }[];
}

/** The response has each setting's effective value, whether it is the topic's own or a default. */
export const createDescribeConfigsRequest = (
  topics: readonly { readonly name: string; readonly configNames: readonly string[] }[],
): KafkaRequest<DescribeConfigsResponse> =>
  createKafkajsRequest('DescribeConfigs', 2, {
    resources: topics.map((topic) => ({ ...topic, type: ResourceType.TOPIC })),
    includeSynonyms: false,
  });

/**
 * Sets only the settings in `config`. kafkajs's AlterConfigs would reset all others to their defaults.
 * @param resourceName For a broker, the empty string means the default of all brokers.
 */
export const createSetConfigsRequest = (
  resourceType: (typeof ResourceType)[keyof typeof ResourceType],
  resourceName: string,
  config: TopicConfig,
): KafkaRequest<{ errorCode: number }[]> =>
  createFlexibleRequest(
    { apiName: 'IncrementalAlterConfigs', apiKey: 44, apiVersion: 1 },
    (writer) =>
      writer
        .writeStructs([resourceName], (name) =>
          writer
            .writeInt8(resourceType)
            .writeCompactString(name)
            .writeStructs(Object.entries(config), ([key, value]) =>
              writer.writeCompactString(key).writeInt8(SET_OPERATION).writeCompactString(value),
            ),
        )
        .writeInt8(0), // validate only
    (reader) =>
      reader.readStructs(() => {
        const errorCode = reader.readInt16();
        reader.readCompactString(); // error message
        reader.forward(1); // resource type
        reader.readCompactString(); // resource name
        return { errorCode };
      }),
  );
