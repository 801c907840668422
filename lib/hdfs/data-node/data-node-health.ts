import { type DataNode, formatDataNodeAddress, type LocatedBlock } from '../protocol/blocks';
import { Connection } from '../protocol/connection';
import { encodeReadRequest, OPERATION_RESPONSE } from './messages';

const PROBE_TIMEOUT_MS = 2000;
/** The NameNode needs 12 s to declare a DataNode dead, and lists it as a location until then. */
const EXCLUSION_MS = 15_000;

/** Remembers which DataNodes have stopped responding, so that only the first operations wait for their timeouts. */
export class DataNodeHealth {
  /** Keyed by address. */
  private readonly exclusions = new Map<string, { readonly node: DataNode; readonly expiryTime: number }>();
  private readonly probes = new Map<string, Promise<boolean>>();

  isExcluded(node: DataNode): boolean {
    return Date.now() < (this.exclusions.get(formatDataNodeAddress(node))?.expiryTime ?? 0);
  }

  listExcluded(): DataNode[] {
    return [...this.exclusions.values()].map(({ node }) => node).filter((node) => this.isExcluded(node));
  }

  clearExclusions(): void {
    this.exclusions.clear();
  }

  /**
   * Resolves with whether `node` responds, and excludes it if not. A stalled pipeline doesn't show which of its
   * DataNodes has failed, so each is probed directly.
   */
  probe(node: DataNode, located: LocatedBlock): Promise<boolean> {
    const address = formatDataNodeAddress(node);
    return this.probes.getOrInsertComputed(address, async () => {
      const isResponding = await sendProbe(address, located);
      this.probes.delete(address);
      if (isResponding) this.exclusions.delete(address);
      else this.exclusions.set(address, { node, expiryTime: Date.now() + EXCLUSION_MS });
      return isResponding;
    });
  }
}

/** The protocol has no ping, so this reads zero bytes of a block. An error response also counts as a response. */
async function sendProbe(address: string, { block, blockToken }: LocatedBlock): Promise<boolean> {
  const connection = new Connection(address);
  connection.write(
    encodeReadRequest({ header: { base: { block, blockToken }, clientName: 'probe' }, offset: 0, length: 0 }),
  );
  try {
    await connection.readMessage(OPERATION_RESPONSE, PROBE_TIMEOUT_MS);
    return true;
  } catch {
    return false;
  } finally {
    connection.destroy();
  }
}
