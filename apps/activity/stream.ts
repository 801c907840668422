type Step<In, Out> = (items: readonly In[]) => readonly Out[] | Promise<readonly Out[]>;

/** A typed stream of batches. Each operator adds a step, and returns the stream of that step's output. */
export class Stream<T> {
  private readonly branches: ((items: readonly T[]) => Promise<void>)[] = [];

  /** Resolves when every downstream step has completed. If one fails, it rejects once all the others have settled. */
  async push(items: readonly T[]): Promise<void> {
    if (items.length === 0) return;
    const pushes = this.branches.map((branch) => branch(items));
    await Promise.allSettled(pushes);
    await Promise.all(pushes);
  }

  /** Adds a step that processes a whole batch at a time, as a stateful step must. */
  transform<Out>(step: Step<T, Out>): Stream<Out> {
    const output = new Stream<Out>();
    this.branches.push(async (items) => output.push(await step(items)));
    return output;
  }

  map<Out>(mapItem: (item: T) => Out): Stream<Out> {
    return this.transform((items) => items.map(mapItem));
  }

  flatMap<Out>(expandItem: (item: T) => readonly Out[]): Stream<Out> {
    return this.transform((items) => items.flatMap(expandItem));
  }

  /** Writes each batch to `sink`, and emits it once the write has completed. */
  writeTo(sink: (items: readonly T[]) => Promise<unknown>): Stream<T> {
    return this.transform((items) => sink(items).then(() => items));
  }
}
