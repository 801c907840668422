import { HdfsError } from '../errors';
import { type DataNode, formatDataNodeAddress, type LocatedBlock } from '../protocol/blocks';
import { Connection } from '../protocol/connection';
import { computeChecksums } from './checksums';
import { encodeReadRequest, OPERATION_RESPONSE, READ_STATUS, Status } from './messages';
import { readPacket } from './packets';

const READ_TIMEOUT_MS = 6000;
/** A DataNode closes a connection that has been idle for 4 s. */
const MAX_IDLE_MS = 2000;

/** Reads byte ranges of replicas. It reuses connections, because each new one costs the DataNode a thread. */
export class ReplicaReader {
  /** Keyed by address. Each has the timer that closes it. */
  private readonly idleConnections = new Map<string, Map<Connection, NodeJS.Timeout>>();

  /**
   * Fills `target` with the bytes from `offsetInBlock`.
   * @throws HdfsError with the exception `ChecksumException` if the replica is corrupt.
   */
  async read(node: DataNode, located: LocatedBlock, offsetInBlock: number, target: Buffer): Promise<void> {
    const connection = this.acquireConnection(formatDataNodeAddress(node));
    try {
      await readRange(connection, located, offsetInBlock, target);
    } catch (error) {
      connection.destroy();
      throw error;
    }
    this.releaseConnection(connection);
  }

  private acquireConnection(address: string): Connection {
    const connections = this.idleConnections.get(address);
    for (const [connection, timer] of connections ?? []) {
      connections?.delete(connection);
      clearTimeout(timer);
      if (connection.isOpen) return connection;
    }
    return new Connection(address);
  }

  private releaseConnection(connection: Connection): void {
    const connections = this.idleConnections.getOrInsertComputed(connection.address, () => new Map());
    const timer = setTimeout(() => {
      connections.delete(connection);
      connection.destroy();
    }, MAX_IDLE_MS);
    connections.set(connection, timer.unref());
  }
}

async function readRange(connection: Connection, located: LocatedBlock, offset: number, target: Buffer): Promise<void> {
  const { block, blockToken } = located;
  const createError = (reason: string, exception: string): HdfsError =>
    new HdfsError(`HDFS at ${connection.address}: ${reason}`, exception);

  const header = { base: { block, blockToken }, clientName: 'reader' };
  connection.write(encodeReadRequest({ header, offset, length: target.length }));
  const { checksumInfo, message } = await connection.readMessage(OPERATION_RESPONSE, READ_TIMEOUT_MS);
  if (!checksumInfo) throw createError(message, 'IOException');

  let copiedBytes = 0;
  for (;;) {
    const { offsetInBlock, isLast, checksums, data } = await readPacket(connection, READ_TIMEOUT_MS);
    if (!checksums.equals(computeChecksums([data], checksumInfo.checksum))) {
      throw createError(
        `block ${block.blockId} has a checksum error after offset ${offsetInBlock}`,
        'ChecksumException',
      );
    }
    if (isLast) break;
    // The DataNode sends complete checksum chunks, which can extend beyond both ends of the range.
    copiedBytes += data.copy(target, copiedBytes, Math.max(offset - offsetInBlock, 0));
  }
  if (copiedBytes < target.length) {
    throw createError(`expected ${target.length} bytes of block ${block.blockId}, got ${copiedBytes}`, 'EOFException');
  }
  connection.write([READ_STATUS.encodeDelimited({ status: Status.CHECKSUM_OK })]);
}
