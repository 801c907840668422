export function sumBy<T>(items: Iterable<T>, getValue: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += getValue(item);
  return sum;
}

export const countBytes = (buffers: readonly Uint8Array[]): number => sumBy(buffers, ({ length }) => length);
