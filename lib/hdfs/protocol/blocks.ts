import { defineMessage, type MessageValue } from './message';

// Messages that both the NameNode and the DataNodes use, from Hadoop's hdfs.proto and Security.proto.

export const BLOCK = defineMessage({
  poolId: [1, 'string'],
  blockId: [2, 'uint64'],
  generationStamp: [3, 'uint64'],
  numBytes: [4, 'uint64'],
});

export const BLOCK_TOKEN = defineMessage({
  identifier: [1, 'bytes'],
  password: [2, 'bytes'],
  kind: [3, 'string'],
  service: [4, 'string'],
});

export const DATA_NODE_ID = defineMessage({
  ipAddr: [1, 'string'],
  hostName: [2, 'string'],
  datanodeUuid: [3, 'string'],
  xferPort: [4, 'uint32'],
  infoPort: [5, 'uint32'],
  ipcPort: [6, 'uint32'],
});

export const DATA_NODE = defineMessage({ id: [1, DATA_NODE_ID], rack: [8, 'string'] });

/** `locs`, `storageTypes` and `storageIds` are parallel arrays, with one element for each replica. */
export const LOCATED_BLOCK = defineMessage({
  block: [1, BLOCK],
  offset: [2, 'uint64'],
  locs: [3, DATA_NODE, 'repeated'],
  corrupt: [4, 'bool'],
  blockToken: [5, BLOCK_TOKEN],
  storageTypes: [7, 'enum', 'repeated'],
  storageIds: [8, 'string', 'repeated'],
});

export type Block = MessageValue<typeof BLOCK>;
export type BlockToken = MessageValue<typeof BLOCK_TOKEN>;
export type DataNode = MessageValue<typeof DATA_NODE>;
export type LocatedBlock = MessageValue<typeof LOCATED_BLOCK>;

export interface Replica {
  readonly node: DataNode;
  readonly storageType: number;
  readonly storageId: string;
}

export const listReplicas = ({ locs, storageTypes, storageIds }: LocatedBlock): Replica[] =>
  locs.map((node, index) => ({
    node,
    storageType: storageTypes[index] as number,
    storageId: storageIds[index] as string,
  }));

/** Uses the host name, because a replaced container keeps its name but not its IP address. */
export const formatDataNodeAddress = ({ id }: DataNode): string => `${id.hostName}:${id.xferPort}`;
