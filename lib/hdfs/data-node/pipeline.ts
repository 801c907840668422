import { MIB } from '../../support/units';
import { HdfsError } from '../errors';
import { type Block, type BlockToken, formatDataNodeAddress, type Replica } from '../protocol/blocks';
import { Connection } from '../protocol/connection';
import { WRITE_CHECKSUM } from './checksums';
import { encodeWriteRequest, OPERATION_RESPONSE, PACKET_ACK, type Stage, Status } from './messages';
import { encodePacket, type Packet } from './packets';

const RESPONSE_TIMEOUT_MS = 6000;
/** A DataNode reserves disk space for each open block. By default it reserves the whole block size. */
const RESERVED_BYTES = 8 * MIB;

/** A failure of a pipeline's DataNodes, after which the block can continue on a new pipeline. */
export class PipelineError extends HdfsError {
  /** @param failedReplica The replica whose DataNode reported an error. It is undefined if there was no response. */
  constructor(
    message: string,
    readonly failedReplica?: Replica,
  ) {
    super(message);
  }
}

export interface PipelineOptions {
  readonly replicas: readonly [Replica, ...Replica[]];
  /** Its `numBytes` is the acknowledged length. */
  readonly block: Block;
  readonly blockToken: BlockToken;
  readonly clientName: string;
  readonly stage: Stage;
  /** The length that a replica may have reached, including unacknowledged packets. */
  readonly sentLength: number;
  /** 0 for a new block. */
  readonly newGenerationStamp: number;
}

/** A connection to a block's first DataNode, which forwards each packet to the others. */
export class Pipeline {
  private nextSequenceNumber = 0;

  private constructor(
    private readonly connection: Connection,
    private readonly replicas: readonly Replica[],
  ) {}

  static async open(options: PipelineOptions): Promise<Pipeline> {
    const { replicas, block, blockToken, clientName, stage, sentLength, newGenerationStamp } = options;
    const [first, ...targets] = replicas;
    const connection = new Connection(formatDataNodeAddress(first.node));
    connection.write(
      encodeWriteRequest({
        header: { base: { block: { ...block, numBytes: sentLength + RESERVED_BYTES }, blockToken }, clientName },
        stage,
        pipelineSize: replicas.length,
        minBytesReceived: block.numBytes,
        maxBytesReceived: sentLength,
        newGenerationStamp,
        checksum: WRITE_CHECKSUM,
        storageType: first.storageType,
        storageId: first.storageId,
        targets: targets.map(({ node }) => node),
        targetStorageTypes: targets.map(({ storageType }) => storageType),
        targetStorageIds: targets.map(({ storageId }) => storageId),
      }),
    );

    const { status, firstBadLink } = await connection
      .readMessage(OPERATION_RESPONSE, RESPONSE_TIMEOUT_MS)
      .catch(throwAsPipelineError);
    if (status === Status.SUCCESS) return new Pipeline(connection, replicas);
    connection.destroy();
    const failedReplica = replicas.find(({ node: { id } }) => `${id.ipAddr}:${id.xferPort}` === firstBadLink);
    throw createStatusError(failedReplica ?? first, status);
  }

  /** Resolves when every DataNode has acknowledged every packet. Calls must not overlap. */
  async send(packets: readonly Packet[]): Promise<void> {
    let expectedSequenceNumber = this.nextSequenceNumber;
    this.connection.write(packets.flatMap((packet) => encodePacket(packet, this.nextSequenceNumber++)));
    while (expectedSequenceNumber < this.nextSequenceNumber) {
      const { sequenceNumber, statuses } = await this.connection
        .readMessage(PACKET_ACK, RESPONSE_TIMEOUT_MS)
        .catch(throwAsPipelineError);
      // A DataNode that fails can't report on those after it, so the first failure is the cause.
      for (const [index, replica] of this.replicas.entries()) {
        if (statuses[index] !== Status.SUCCESS) throw createStatusError(replica, statuses[index]);
      }
      if (sequenceNumber !== expectedSequenceNumber) {
        throw new PipelineError(`HDFS acknowledged packet ${sequenceNumber}, expected ${expectedSequenceNumber}`);
      }
      expectedSequenceNumber++;
    }
  }

  destroy(): void {
    this.connection.destroy();
  }
}

const createStatusError = (replica: Replica, status: number | undefined): PipelineError =>
  new PipelineError(
    `HDFS at ${formatDataNodeAddress(replica.node)}: a write failed with status ${String(status)}`,
    replica,
  );

function throwAsPipelineError(error: unknown): never {
  throw error instanceof HdfsError ? new PipelineError(error.message) : error;
}
