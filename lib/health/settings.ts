/** A process whose health a service reports. */
export interface HealthTarget {
  readonly id: string;
  readonly name: string;
  readonly regionId?: string;
  /** Where a person reaches it. */
  readonly url: string;
  /** `tcp://host:port` to connect to, `kafka://host:port` to ask, or an HTTP URL that answers 200. */
  readonly check: string;
  readonly pidFile?: string;
  readonly container?: string;
}

/** A JSON array of `WatchedService`, which the runner and the stack write. */
export const HEALTH_CHECK_SETTINGS = { OLH_WATCH: { type: 'string', pattern: '^\\[.*\\]$', default: '[]' } } as const;
