/** One key can't use a quarter of a shared limit, so that another key's task starts without waiting. */
export const getLimitPerKey = (limit: number): number => limit - Math.floor(limit / 4);

interface KeyState {
  readonly startCallbacks: Set<() => void>;
  runningCount: number;
}

/** Limits concurrent tasks. Keys are served round-robin, and each key's tasks start in FIFO order. */
export class FairLimiter {
  private readonly maxConcurrencyPerKey: number;
  private readonly statesByKey = new Map<string, KeyState>();
  /** The states that have queued tasks, in the order in which they will be served. */
  private readonly waitingStates = new Set<KeyState>();
  private runningCount = 0;

  constructor(private readonly maxConcurrency: number) {
    this.maxConcurrencyPerKey = getLimitPerKey(maxConcurrency);
  }

  async run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const state = this.statesByKey.getOrInsertComputed(key, () => ({ startCallbacks: new Set(), runningCount: 0 }));
    await new Promise<void>((resolve) => {
      state.startCallbacks.add(resolve);
      this.waitingStates.add(state);
      this.startTasks();
    });
    try {
      return await task();
    } finally {
      this.runningCount--;
      state.runningCount--;
      if (state.runningCount === 0 && state.startCallbacks.size === 0) this.statesByKey.delete(key);
      this.startTasks();
    }
  }

  private startTasks(): void {
    // A Set's iterator also visits the states that are added again below.
    for (const state of this.waitingStates) {
      if (this.runningCount === this.maxConcurrency) return;
      const [startTask] = state.startCallbacks;
      if (!startTask || state.runningCount === this.maxConcurrencyPerKey) continue;
      state.startCallbacks.delete(startTask);
      this.waitingStates.delete(state);
      if (state.startCallbacks.size > 0) this.waitingStates.add(state);
      this.runningCount++;
      state.runningCount++;
      startTask();
    }
  }
}
