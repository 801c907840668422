import { randomUUID } from 'node:crypto';
import { sleep } from '../support/async';
import { countBytes } from '../support/collections';
import { MIB } from '../support/units';
import { BlockWriter } from './block-writer';
import type { HdfsContext, Lease } from './context';
import { Stage } from './data-node/messages';
import { groupBuffers } from './data-node/packets';
import { PipelineError } from './data-node/pipeline';
import { HdfsError, isException } from './errors';
import { CREATE_FLAG_CREATE, type FileInfo, type MethodResponse } from './name-node/methods';
import type { DataNode, LocatedBlock } from './protocol/blocks';

export const CLIENT_NAME_PREFIX = 'olh-';
const FILE_MODE = 0o644;
/** The most that is sent before waiting for acknowledgements. It is also the smallest block size that HDFS allows. */
const MAX_BATCH_BYTES = MIB;
const MAX_BLOCK_ALLOCATIONS = 3;
/** Any other client may take over a lease that has not been renewed for 60 s. */
const LEASE_RENEWAL_INTERVAL_MS = 20_000;
const BLOCK_REPORT_TIMEOUT_MS = 8000;
const MAX_POLL_INTERVAL_MS = 250;

/**
 * An open file, and the lease that excludes other writers. Calls must not overlap, and a DataNode disconnects a writer
 * that is idle for 40 s. After any failure, the file may contain some of the bytes: dispose of the writer, and recover
 * the lease before opening the file again.
 */
export class FileWriter implements Disposable {
  /** The number of bytes that every replica has acknowledged. Readers can read them. */
  length: number;
  private lastBlock: BlockWriter | undefined;
  private hasUnderReplicatedEarlierBlock = false;
  private readonly renewalTimer: NodeJS.Timeout;

  private constructor(
    private readonly context: HdfsContext,
    private readonly lease: Lease,
    private readonly info: FileInfo,
    lastBlock: LocatedBlock | null,
  ) {
    this.length = info.length;
    if (lastBlock) this.lastBlock = new BlockWriter(context, lease, lastBlock, Stage.APPEND);
    // If the lease is lost, the next `sync` or `close` fails.
    const renewLease = (): void => void context.nameNodes.call('renewLease', lease).catch(() => undefined);
    this.renewalTimer = setInterval(renewLease, LEASE_RENEWAL_INTERVAL_MS).unref();
  }

  /** Creates the file and its parent directories. Fails if the file exists. */
  static async create(
    context: HdfsContext,
    path: string,
    { defaults }: MethodResponse<'getServerDefaults'>,
  ): Promise<FileWriter> {
    const clientName = generateClientName();
    const { info } = await context.nameNodes.call('create', {
      ...defaults,
      path,
      clientName,
      permission: { mode: FILE_MODE },
      createFlag: CREATE_FLAG_CREATE,
      createParent: true,
    });
    return new FileWriter(context, { path, fileId: info.fileId, clientName }, info, null);
  }

  /** Fails if the file doesn't exist, or another writer has it open. */
  static async append(context: HdfsContext, path: string): Promise<FileWriter> {
    const clientName = generateClientName();
    const { info, lastBlock } = await context.nameNodes.call('append', { path, clientName });
    return new FileWriter(context, { path, fileId: info.fileId, clientName }, info, lastBlock);
  }

  get fileId(): number {
    return this.lease.fileId;
  }

  /** Whether a block lacks a replica. HDFS doesn't start to restore it until the file is closed. */
  get isUnderReplicated(): boolean {
    return this.hasUnderReplicatedEarlierBlock || (this.lastBlock?.replicas.length ?? Infinity) < this.info.replication;
  }

  /** Resolves when readers can read the bytes. A buffer of up to 1 MiB is never split between blocks. */
  async write(buffers: readonly Buffer[]): Promise<void> {
    for (const batch of groupBuffers(buffers, MAX_BATCH_BYTES)) {
      const byteCount = countBytes(batch);
      const block = (await this.getWritableBlock(byteCount)) ?? (await this.addBlock());
      await block.write(batch);
      this.length += byteCount;
    }
  }

  /** Syncs the replicas to disk, and then updates the NameNode's length, which listings show. */
  async sync(): Promise<void> {
    await this.lastBlock?.sync();
    await this.context.nameNodes.call('fsync', { ...this.lease, lastBlockLength: this.lastBlock?.block.numBytes ?? 0 });
  }

  /** Has the effect of `sync`, and releases the lease. */
  async close(): Promise<void> {
    await this.lastBlock?.close();
    const request = { ...this.lease, last: this.lastBlock?.block ?? null };
    await this.retryUntilBlockReported(async () => (await this.context.nameNodes.call('complete', request)).result);
    this[Symbol.dispose]();
  }

  /** Disconnects without closing the file. */
  [Symbol.dispose](): void {
    clearInterval(this.renewalTimer);
    this.lastBlock?.disconnect();
  }

  /** Returns the last block, unless the next `byteCount` bytes belong in a new one. */
  private async getWritableBlock(byteCount: number): Promise<BlockWriter | undefined> {
    const { lastBlock, info } = this;
    if (!lastBlock || lastBlock.block.numBytes + byteCount > info.blockSize) return undefined;
    if (this.context.recoveredFileIds.has(this.fileId)) return undefined;
    const isFirstWrite = this.length === info.length;
    // A file that is reopened before HDFS has restored a lost replica would otherwise never get it back.
    if (isFirstWrite && this.isUnderReplicated && (await this.hasSpareDataNode(lastBlock))) return undefined;
    return lastBlock;
  }

  private async hasSpareDataNode({ block, replicas }: BlockWriter): Promise<boolean> {
    const { nameNodes, dataNodeHealth } = this.context;
    const { located } = await nameNodes.call('getAdditionalDatanode', {
      ...this.lease,
      block,
      existingNodes: replicas.map(({ node }) => node),
      existingStorageIds: replicas.map(({ storageId }) => storageId),
      excludedNodes: dataNodeHealth.listExcluded(),
      additionalCount: 1,
    });
    return located.locs.length > replicas.length;
  }

  private async addBlock(): Promise<BlockWriter> {
    const { nameNodes } = this.context;
    await this.lastBlock?.close();
    this.hasUnderReplicatedEarlierBlock = this.isUnderReplicated;
    const failedNodes: DataNode[] = [];
    for (let attempt = 1; ; attempt++) {
      const block = new BlockWriter(this.context, this.lease, await this.allocateBlock(failedNodes), Stage.CREATE);
      try {
        await block.create();
        this.lastBlock = block;
        this.context.recoveredFileIds.delete(this.fileId);
        return block;
      } catch (error) {
        if (!(error instanceof PipelineError)) throw error;
        await nameNodes.call('abandonBlock', { ...this.lease, block: block.block });
        if (attempt === MAX_BLOCK_ALLOCATIONS) throw error;
        failedNodes.push(...block.failedNodes);
      }
    }
  }

  private allocateBlock(failedNodes: readonly DataNode[]): Promise<LocatedBlock> {
    const { nameNodes, dataNodeHealth } = this.context;
    const previous = this.lastBlock?.block ?? null;
    const request = { ...this.lease, previous, excludedNodes: [...failedNodes, ...dataNodeHealth.listExcluded()] };
    return this.retryUntilBlockReported(async () => {
      try {
        return (await nameNodes.call('addBlock', request)).located;
      } catch (error) {
        if (isException(error, 'NotReplicatedYetException')) return false;
        // The excluded DataNodes may be the only ones, and may have recovered.
        if (isException(error, 'IOException')) dataNodeHealth.clearExclusions();
        throw error;
      }
    });
  }

  /** Retries while `call` returns false. DataNodes report a finalized replica to the NameNode asynchronously. */
  private async retryUntilBlockReported<T>(call: () => Promise<T | false>): Promise<T> {
    const deadline = Date.now() + BLOCK_REPORT_TIMEOUT_MS;
    for (let delayMs = 1; Date.now() < deadline; delayMs = Math.min(delayMs * 2, MAX_POLL_INTERVAL_MS)) {
      const result = await call();
      if (result !== false) return result;
      await sleep(delayMs);
    }
    throw new HdfsError(`No DataNode has reported the last block of ${this.lease.path} to the NameNode`);
  }
}

/** Each writer has its own lease, so its delayed calls can't affect a later writer, and an abandoned lease expires. */
export const generateClientName = (): string => CLIENT_NAME_PREFIX + randomUUID();
