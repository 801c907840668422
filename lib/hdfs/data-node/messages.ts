import { BLOCK, BLOCK_TOKEN, DATA_NODE } from '../protocol/blocks';
import { defineMessage, type Message, type MessageValue } from '../protocol/message';

// From Hadoop's datatransfer.proto.

const PROTOCOL_VERSION = 28;
const Opcode = { WRITE_BLOCK: 80, READ_BLOCK: 81 } as const;

export const Status = { SUCCESS: 0, CHECKSUM_OK: 6 } as const;
export const ChecksumType = { NONE: 0, CRC32: 1, CRC32C: 2 } as const;
/** How a write pipeline treats the replica that a DataNode already has. */
export const Stage = { APPEND: 0, APPEND_RECOVERY: 1, STREAMING_RECOVERY: 3, CLOSE_RECOVERY: 5, CREATE: 6 } as const;
export type Stage = (typeof Stage)[keyof typeof Stage];

const OPERATION_HEADER = defineMessage({
  base: [1, defineMessage({ block: [1, BLOCK], blockToken: [2, BLOCK_TOKEN] })],
  clientName: [2, 'string'],
});

const CHECKSUM = defineMessage({ type: [1, 'enum'], bytesPerChecksum: [2, 'uint32'] });

const READ_REQUEST = defineMessage({ header: [1, OPERATION_HEADER], offset: [2, 'uint64'], length: [3, 'uint64'] });

/** The `target` fields describe the DataNodes after the one that receives the request. */
const WRITE_REQUEST = defineMessage({
  header: [1, OPERATION_HEADER],
  targets: [2, DATA_NODE, 'repeated'],
  stage: [4, 'enum'],
  pipelineSize: [5, 'uint32'],
  minBytesReceived: [6, 'uint64'],
  maxBytesReceived: [7, 'uint64'],
  newGenerationStamp: [8, 'uint64'],
  checksum: [9, CHECKSUM],
  storageType: [11, 'enum'],
  targetStorageTypes: [12, 'enum', 'repeated'],
  storageId: [16, 'string'],
  targetStorageIds: [17, 'string', 'repeated'],
});

export const OPERATION_RESPONSE = defineMessage({
  status: [1, 'enum'],
  /** The `ipAddr:xferPort` of the downstream DataNode that failed, if any. */
  firstBadLink: [2, 'string'],
  checksumInfo: [4, defineMessage({ checksum: [1, CHECKSUM] }), 'optional'],
  message: [5, 'string'],
});

export const PACKET_HEADER = defineMessage({
  offsetInBlock: [1, 'sfixed64'],
  sequenceNumber: [2, 'sfixed64'],
  isLast: [3, 'bool'],
  dataLength: [4, 'sfixed32'],
  shouldSync: [5, 'bool'],
});

export const PACKET_ACK = defineMessage({ sequenceNumber: [1, 'sint64'], statuses: [2, 'enum', 'repeated'] });

export const READ_STATUS = defineMessage({ status: [1, 'enum'] });

export type Checksum = MessageValue<typeof CHECKSUM>;

const createRequestEncoder =
  <Request>(opcode: number, message: Message<Request>) =>
  (request: Request): Uint8Array[] => [Uint8Array.of(0, PROTOCOL_VERSION, opcode), message.encodeDelimited(request)];

export const encodeReadRequest = createRequestEncoder(Opcode.READ_BLOCK, READ_REQUEST);
export const encodeWriteRequest = createRequestEncoder(Opcode.WRITE_BLOCK, WRITE_REQUEST);
