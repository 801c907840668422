import type { TokenGrant } from '../api/tokens';
import type { KafkaCluster } from '../kafka/cluster';
import { LogFollower } from '../kafka/log-follower';
import { readTokenEvent, TOKENS } from '../topics/tokens';

/** The tokens that this platform has granted and revoked. */
export class TokenRegistry {
  readonly grants = new Map<string, TokenGrant>();
  readonly revokedIds = new Set<string>();
  /** Every revocation written before this time is in `revokedIds`. */
  lastSyncTime = 0;
  private readonly follower: LogFollower;

  constructor(dispatch: KafkaCluster) {
    this.follower = new LogFollower(dispatch, TOKENS.name, {
      visit: (records) => {
        for (const { granted, revoked } of records.map(readTokenEvent)) {
          if (granted && !this.grants.has(granted.id)) this.grants.set(granted.id, granted);
          if (revoked) this.revokedIds.add(revoked);
        }
      },
      reset: () => {
        this.grants.clear();
        this.revokedIds.clear();
      },
    });
  }

  async catchUp(): Promise<void> {
    const startTime = Date.now();
    await this.follower.catchUp();
    this.lastSyncTime = Math.max(this.lastSyncTime, startTime);
  }
}
