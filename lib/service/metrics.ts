import { Counter, Gauge, type Registry } from 'prom-client';

const MAX_LABEL_LENGTH = 200;

export const registerCounter = (registry: Registry, name: string, help: string): Counter =>
  new Counter({ name, help, registers: [registry] });

/** Registers a gauge that calls `getValue` on each scrape. It has no sample while the value is undefined. */
export function registerGauge(
  registry: Registry,
  name: string,
  help: string,
  getValue: () => number | undefined,
): void {
  new Gauge({
    name,
    help,
    registers: [registry],
    collect() {
      const value = getValue();
      if (value === undefined) this.remove();
      else this.set(value);
    },
  });
}

/** Registers an info-style gauge, which has the value 1 for each label set that `getLabelSets` returns. */
export function registerLabelledGauge<Label extends string>(
  registry: Registry,
  name: string,
  help: string,
  labelNames: readonly Label[],
  getLabelSets: () => readonly Readonly<Record<Label, string>>[],
): void {
  new Gauge({
    name,
    help,
    labelNames,
    registers: [registry],
    collect() {
      this.reset();
      for (const labels of getLabelSets()) {
        this.labels(...labelNames.map((label) => labels[label].slice(0, MAX_LABEL_LENGTH))).set(1);
      }
    },
  });
}
