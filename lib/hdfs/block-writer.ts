import type { HdfsContext, Lease } from './context';
import { Stage } from './data-node/messages';
import { type BlockPosition, createPackets, type Packet } from './data-node/packets';
import { Pipeline, PipelineError } from './data-node/pipeline';
import { HdfsError } from './errors';
import { type Block, type DataNode, listReplicas, type LocatedBlock, type Replica } from './protocol/blocks';

const MAX_ATTEMPTS = 3;

/**
 * Appends to one block. If a DataNode fails, it continues on the others under a new generation stamp, which makes the
 * failed replica obsolete. Calls must not overlap.
 */
export class BlockWriter {
  replicas: readonly Replica[];
  readonly failedNodes: DataNode[] = [];
  private generationStamp: number;
  /** Covers the acknowledged bytes. */
  private position: BlockPosition;
  private sentLength: number;
  private pipeline: Pipeline | undefined;

  constructor(
    private readonly context: HdfsContext,
    private readonly lease: Lease,
    private readonly located: LocatedBlock,
    /** The stage in which the next pipeline is opened. */
    private stage: Stage,
  ) {
    const allReplicas = listReplicas(located);
    const healthyReplicas = allReplicas.filter(({ node }) => !context.dataNodeHealth.isExcluded(node));
    this.replicas = healthyReplicas.length > 0 ? healthyReplicas : allReplicas;
    this.generationStamp = located.block.generationStamp;
    this.position = { length: located.block.numBytes, partialChunk: undefined };
    this.sentLength = located.block.numBytes;
  }

  get block(): Block {
    return { ...this.located.block, generationStamp: this.generationStamp, numBytes: this.position.length };
  }

  /** Creates the replicas of a new block. If this fails, the block must be abandoned. */
  async create(): Promise<void> {
    try {
      this.pipeline = await this.openPipeline(this.located, 0);
    } catch (error) {
      if (error instanceof PipelineError) await this.removeFailedReplicas(error.failedReplica ?? 'first');
      throw error;
    }
  }

  async write(buffers: readonly Buffer[]): Promise<void> {
    const { packets, end } = createPackets(this.position, buffers);
    this.sentLength = end.length;
    await this.send(packets);
    this.position = end;
  }

  /** Syncs the replicas to disk. */
  async sync(): Promise<void> {
    if (this.pipeline) await this.send([{ offsetInBlock: this.position.length, data: [], shouldSync: true }]);
  }

  /** Syncs and finalizes the replicas. */
  async close(): Promise<void> {
    if (!this.pipeline) return;
    this.stage = Stage.CLOSE_RECOVERY;
    await this.send([{ offsetInBlock: this.position.length, data: [], shouldSync: true, isLast: true }]);
    this.disconnect();
  }

  disconnect(): void {
    this.pipeline?.destroy();
    this.pipeline = undefined;
  }

  /** A DataNode skips the bytes that it already has, so packets can be sent again. */
  private async send(packets: readonly Packet[]): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        // Opening a pipeline in the stage `CLOSE_RECOVERY` finalizes the replicas, so no packet follows.
        const needsPackets = this.pipeline !== undefined || this.stage !== Stage.CLOSE_RECOVERY;
        const pipeline = this.pipeline ?? (await this.reopenPipeline());
        if (needsPackets) await pipeline.send(packets);
        return;
      } catch (error) {
        this.disconnect();
        if (!(error instanceof PipelineError)) throw error;
        await this.removeFailedReplicas(error.failedReplica ?? (attempt > 1 ? 'first' : undefined));
        if (attempt === MAX_ATTEMPTS || this.replicas.length === 0) throw error;
      }
    }
  }

  /** The NameNode checks the lease in both calls, so a writer that has been fenced fails here. */
  private async reopenPipeline(): Promise<Pipeline> {
    const { nameNodes } = this.context;
    const { clientName } = this.lease;
    const oldBlock = this.block;
    const { located } = await nameNodes.call('updateBlockForPipeline', { block: oldBlock, clientName });
    const { generationStamp } = located.block;
    this.pipeline = await this.openPipeline(located, generationStamp);
    await nameNodes.call('updatePipeline', {
      clientName,
      oldBlock,
      newBlock: { ...oldBlock, generationStamp },
      newNodes: this.replicas.map(({ node }) => node.id),
      storageIds: this.replicas.map(({ storageId }) => storageId),
    });
    this.generationStamp = generationStamp;
    return this.pipeline;
  }

  private async openPipeline({ blockToken }: LocatedBlock, newGenerationStamp: number): Promise<Pipeline> {
    const { block, stage, sentLength } = this;
    const [first, ...others] = this.replicas;
    if (!first) throw new HdfsError(`HDFS has no live replica of the last block of ${this.lease.path}`);
    if (stage === Stage.APPEND) this.stage = Stage.APPEND_RECOVERY;
    const pipeline = await Pipeline.open({
      replicas: [first, ...others],
      block,
      blockToken,
      clientName: this.lease.clientName,
      stage,
      sentLength,
      newGenerationStamp,
    });
    if (stage !== Stage.CLOSE_RECOVERY) this.stage = Stage.STREAMING_RECOVERY;
    return pipeline;
  }

  /**
   * Removes the replicas whose DataNodes don't respond or, if all do, `suspect`. A first DataNode that rejects a write
   * closes the connection without reporting an error.
   */
  private async removeFailedReplicas(suspect: Replica | 'first' | undefined): Promise<void> {
    const { replicas } = this;
    const { dataNodeHealth } = this.context;
    const isResponding = await Promise.all(replicas.map(({ node }) => dataNodeHealth.probe(node, this.located)));
    const suspectReplica = suspect === 'first' ? replicas[0] : suspect;
    this.replicas = isResponding.includes(false)
      ? replicas.filter((_, index) => isResponding[index])
      : replicas.filter((replica) => replica !== suspectReplica);
    this.failedNodes.push(...replicas.filter((replica) => !this.replicas.includes(replica)).map(({ node }) => node));
  }
}
