/** Calls `onZero` when the last reference is released. The creator holds the first reference. */
export class ReferenceCount {
  private count = 1;

  constructor(private readonly onZero: () => void) {}

  /** Adds a reference, which is released on disposal. */
  retain(): Disposable {
    this.count++;
    return { [Symbol.dispose]: () => this.release() };
  }

  release(): void {
    this.count--;
    if (this.count === 0) this.onZero();
  }
}
