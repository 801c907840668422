import { Command, InvalidArgumentError, Option } from 'commander';
import { isDate } from '../lib/order/order-time';
import { ID_DIGITS, type IdField, isId, type OrderIds } from '../lib/order/schema';
import { pickScopeIds } from '../lib/tokens/scope';
import { APP_PORTS } from '../topology/ports';

/** Creates a command whose help ends with `example`. */
export const createCommand = (name: string, description: string, example: string): Command =>
  new Command(name).description(description).addHelpText('after', `\nExample:\n  ${example}`);

/** Creates a command that uses the console's API, and therefore has a `--url` option. */
export const createConsoleCommand = (name: string, description: string, example: string): Command =>
  createCommand(name, description, example).addOption(
    new Option('--url <url>', "the console's URL")
      .env('OLH_URL')
      .default(`http://127.0.0.1:${APP_PORTS.console}`)
      .argParser(parseHttpUrl),
  );

export interface ConsoleOptions {
  readonly url: string;
}

export function parseHttpUrl(text: string): string {
  if (URL.parse(text)?.protocol !== 'http:') {
    throw new InvalidArgumentError('Expected an http URL, such as http://127.0.0.1:8090.');
  }
  return text;
}

export function parseHostAndPort(text: string): string {
  const url = URL.parse(text.includes('://') ? text : `kafka://${text}`);
  if (url?.port) return url.host;
  throw new InvalidArgumentError('Expected a host and a port, such as 127.0.0.1:9091.');
}

export function createIntegerParser(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() !== '' && Number.isInteger(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected an integer from ${min} to ${max}.`);
  };
}

export function createIdParser(field: IdField): (text: string) => string {
  return (text) => {
    if (isId(field, text)) return text;
    throw new InvalidArgumentError(`Expected exactly ${ID_DIGITS[field]} digits, including leading zeros.`);
  };
}

export type IdOptions = Readonly<Partial<Record<'business' | 'region' | 'state' | 'outlet', string>>>;

export const getIdsFromOptions = ({ business, region, state, outlet }: IdOptions): Partial<OrderIds> =>
  pickScopeIds({ businessId: business, regionId: region, stateId: state, outletId: outlet });

export function parseDate(text: string): string {
  if (isDate(text) && !text.startsWith('0')) return text;
  throw new InvalidArgumentError('Expected a valid date, such as 2026-06-11.');
}
