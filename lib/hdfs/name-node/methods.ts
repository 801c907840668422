import { BLOCK, DATA_NODE, DATA_NODE_ID, LOCATED_BLOCK } from '../protocol/blocks';
import { defineMessage, type MessageValue } from '../protocol/message';

// From Hadoop's ClientNamenodeProtocol.proto, hdfs.proto and acl.proto.

export const FILE_TYPE_DIRECTORY = 1;
export const CREATE_FLAG_CREATE = 1;
export const ALL_OPEN_FILES = 1;

const PERMISSION = defineMessage({ mode: [1, 'uint32'] });

const FILE_INFO = defineMessage({
  fileType: [1, 'enum'],
  name: [2, 'bytes'],
  length: [3, 'uint64'],
  modificationTime: [7, 'uint64'],
  replication: [10, 'uint32'],
  blockSize: [11, 'uint64'],
  fileId: [13, 'uint64'],
});

const ACL_ENTRY = defineMessage({
  type: [1, 'enum'],
  scope: [2, 'enum'],
  permissions: [3, 'enum'],
  name: [4, 'string'],
});

const LOCATED_BLOCKS = defineMessage({
  blocks: [2, LOCATED_BLOCK, 'repeated'],
  isOpen: [3, 'bool'],
  lastBlock: [4, LOCATED_BLOCK, 'optional'],
  isLastBlockComplete: [5, 'bool'],
});

const LISTING = defineMessage({ entries: [1, FILE_INFO, 'repeated'], remainingCount: [2, 'uint32'] });

const OPEN_FILE = defineMessage({ fileId: [1, 'uint64'], path: [2, 'string'], clientName: [3, 'string'] });

const EMPTY = defineMessage({});
const PATH_REQUEST = defineMessage({ path: [1, 'string'] });
const LEASE_REQUEST = defineMessage({ path: [1, 'string'], clientName: [2, 'string'] });
const ACL_REQUEST = defineMessage({ path: [1, 'string'], entries: [2, ACL_ENTRY, 'repeated'] });
const BOOLEAN_RESPONSE = defineMessage({ result: [1, 'bool'] });
const BLOCK_RESPONSE = defineMessage({ located: [1, LOCATED_BLOCK] });

/** The request and response of each method. */
export const METHODS = {
  getFileInfo: [PATH_REQUEST, defineMessage({ info: [1, FILE_INFO, 'optional'] })],
  getListing: [
    defineMessage({ path: [1, 'string'], startAfter: [2, 'bytes'], needLocation: [3, 'bool'] }),
    defineMessage({ listing: [1, LISTING, 'optional'] }),
  ],
  getBlockLocations: [
    defineMessage({ path: [1, 'string'], offset: [2, 'uint64'], length: [3, 'uint64'] }),
    defineMessage({ locations: [1, LOCATED_BLOCKS] }),
  ],
  reportBadBlocks: [defineMessage({ blocks: [1, LOCATED_BLOCK, 'repeated'] }), EMPTY],
  getServerDefaults: [
    EMPTY,
    defineMessage({ defaults: [1, defineMessage({ blockSize: [1, 'uint64'], replication: [4, 'uint32'] })] }),
  ],
  mkdirs: [defineMessage({ path: [1, 'string'], permission: [2, PERMISSION], createParent: [3, 'bool'] }), EMPTY],
  delete: [defineMessage({ path: [1, 'string'], recursive: [2, 'bool'] }), EMPTY],
  rename2: [defineMessage({ path: [1, 'string'], destination: [2, 'string'], overwrite: [3, 'bool'] }), EMPTY],

  create: [
    defineMessage({
      path: [1, 'string'],
      permission: [2, PERMISSION],
      clientName: [3, 'string'],
      createFlag: [4, 'uint32'],
      createParent: [5, 'bool'],
      replication: [6, 'uint32'],
      blockSize: [7, 'uint64'],
    }),
    defineMessage({ info: [1, FILE_INFO] }),
  ],
  append: [LEASE_REQUEST, defineMessage({ lastBlock: [1, LOCATED_BLOCK, 'optional'], info: [2, FILE_INFO] })],
  addBlock: [
    defineMessage({
      path: [1, 'string'],
      clientName: [2, 'string'],
      previous: [3, BLOCK, 'optional'],
      excludedNodes: [4, DATA_NODE, 'repeated'],
      fileId: [5, 'uint64'],
    }),
    BLOCK_RESPONSE,
  ],
  abandonBlock: [
    defineMessage({ block: [1, BLOCK], path: [2, 'string'], clientName: [3, 'string'], fileId: [4, 'uint64'] }),
    EMPTY,
  ],
  getAdditionalDatanode: [
    defineMessage({
      path: [1, 'string'],
      block: [2, BLOCK],
      existingNodes: [3, DATA_NODE, 'repeated'],
      excludedNodes: [4, DATA_NODE, 'repeated'],
      additionalCount: [5, 'uint32'],
      clientName: [6, 'string'],
      existingStorageIds: [7, 'string', 'repeated'],
      fileId: [8, 'uint64'],
    }),
    BLOCK_RESPONSE,
  ],
  updateBlockForPipeline: [defineMessage({ block: [1, BLOCK], clientName: [2, 'string'] }), BLOCK_RESPONSE],
  updatePipeline: [
    defineMessage({
      clientName: [1, 'string'],
      oldBlock: [2, BLOCK],
      newBlock: [3, BLOCK],
      newNodes: [4, DATA_NODE_ID, 'repeated'],
      storageIds: [5, 'string', 'repeated'],
    }),
    EMPTY,
  ],
  fsync: [
    defineMessage({
      path: [1, 'string'],
      clientName: [2, 'string'],
      lastBlockLength: [3, 'sint64'],
      fileId: [4, 'uint64'],
    }),
    EMPTY,
  ],
  complete: [
    defineMessage({
      path: [1, 'string'],
      clientName: [2, 'string'],
      last: [3, BLOCK, 'optional'],
      fileId: [4, 'uint64'],
    }),
    BOOLEAN_RESPONSE,
  ],

  renewLease: [defineMessage({ clientName: [1, 'string'] }), EMPTY],
  listOpenFiles: [
    defineMessage({ afterFileId: [1, 'uint64'], types: [2, 'enum', 'repeated'], path: [3, 'string'] }),
    defineMessage({ entries: [1, OPEN_FILE, 'repeated'], hasMore: [2, 'bool'] }),
  ],
  recoverLease: [LEASE_REQUEST, BOOLEAN_RESPONSE],
  isFileClosed: [PATH_REQUEST, BOOLEAN_RESPONSE],
  truncate: [defineMessage({ path: [1, 'string'], newLength: [2, 'uint64'], clientName: [3, 'string'] }), EMPTY],
  getAclStatus: [PATH_REQUEST, defineMessage({ acl: [1, defineMessage({ entries: [4, ACL_ENTRY, 'repeated'] })] })],
  modifyAclEntries: [ACL_REQUEST, EMPTY],
  removeAclEntries: [ACL_REQUEST, EMPTY],
} as const;

export type MethodName = keyof typeof METHODS;
export type MethodRequest<Name extends MethodName> = MessageValue<(typeof METHODS)[Name][0]>;
export type MethodResponse<Name extends MethodName> = MessageValue<(typeof METHODS)[Name][1]>;
export type FileInfo = MessageValue<typeof FILE_INFO>;
export type AclEntry = MessageValue<typeof ACL_ENTRY>;
