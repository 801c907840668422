import type { Construct, IConstruct } from 'constructs';
import { inspect } from 'node:util';

/** Unless `isValid`, throws an error that names the prop, the expected value and the actual value. */
export function assertProp(isValid: boolean, propName: string, expected: string, actual: unknown): void {
  if (!isValid) throw new Error(`${propName} must be ${expected}; got ${inspect(actual)}`);
}

export type IntegerRange = readonly [min: number, max: number];

/** For each prop: its integer range, or its type. */
export type PropRules<Props> = Readonly<
  Record<keyof Props, IntegerRange | 'string' | 'boolean' | 'array' | 'object' | 'boolean or object'>
>;

/**
 * Validates props at run time. A project's TypeScript runs without type checking, which would hide a misspelled prop.
 */
export function validateProps<Props extends object>(props: Props, rules: PropRules<Props>): void {
  for (const [name, value] of Object.entries(props) as [keyof Props & string, unknown][]) {
    assertProp(name in rules, 'The prop name', `one of ${Object.keys(rules).join(', ')}`, name);
    const rule: PropRules<Props>[keyof Props] = rules[name];
    if (value === undefined) continue;
    if (typeof rule === 'string') {
      const actualType = Array.isArray(value) ? 'array' : typeof value;
      assertProp(rule.split(' or ').includes(actualType), name, `of type ${rule}`, value);
    } else {
      const [min, max] = rule;
      const isInRange = Number.isInteger(value) && Number(value) >= min && Number(value) <= max;
      assertProp(isInRange, name, `an integer from ${min} to ${max}`, value);
    }
  }
}

export const PORT_RANGE = [1, 65_535] as const;
export const createMemoryRange = (minMb: number): [number, number] => [minMb, 2 ** 20];

/** For each app, the path of the construct that has reserved each name. */
const reservationsByApp = new WeakMap<IConstruct, Map<string, string>>();

/** Reserves a name that must be unique on the engine, across all stacks of an app. Throws if it is already reserved. */
export function reserveUniqueName(scope: Construct, name: string, remedy: string): void {
  const { root, path } = scope.node;
  const reservations = reservationsByApp.get(root) ?? new Map<string, string>();
  const ownerPath = reservations.get(name);
  if (ownerPath !== undefined) throw new Error(`${name} is used by both ${ownerPath} and ${path}. ${remedy}`);
  reservations.set(name, path);
  reservationsByApp.set(root, reservations);
}

/** Merges `props` over `defaults`. A prop that is `undefined` keeps its default. */
export function applyDefaults<Options extends object>(defaults: Options, props: Partial<Options>): Options {
  return { ...defaults, ...Object.fromEntries(Object.entries(props).filter(([, value]) => value !== undefined)) };
}
