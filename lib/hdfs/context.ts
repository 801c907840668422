import type { DataNodeHealth } from './data-node/data-node-health';
import type { NameNodeClient } from './name-node/name-nodes';

/** The state that all of one client's readers and writers share. */
export interface HdfsContext {
  readonly nameNodes: NameNodeClient;
  readonly dataNodeHealth: DataNodeHealth;
  /**
   * The files whose last block has been recovered, and must not be reopened. A DataNode that was down gets its pending
   * recovery commands when it returns, and such a command makes an open replica permanently unwritable.
   */
  readonly recoveredFileIds: Set<number>;
}

/** The fields that identify an open file and its lease in a NameNode call. */
export interface Lease {
  readonly path: string;
  readonly fileId: number;
  readonly clientName: string;
}
