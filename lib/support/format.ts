export const formatCount = (count: number): string => Math.round(count).toLocaleString('en-US');

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const exponent = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** exponent).toFixed(exponent === 0 ? 0 : 1)} ${units[exponent] ?? ''}`;
}

/** Removes the trailing zeros of a decimal string, but keeps at least two decimals. */
export const trimDecimalZeros = (decimal: string): string => decimal.replace(/(\.\d\d\d*?)0+$/, '$1');

/** Adds thousands separators to a decimal string, without rounding it. */
export const formatMoney = (decimal: string): string =>
  trimDecimalZeros(decimal).replace(/\d+/, (integerPart) => BigInt(integerPart).toLocaleString('en-US'));

/** Formats `time` in the local time zone. The Swedish locale is used because it prints `yyyy-MM-dd HH:mm:ss`. */
export const formatLocalTime = (time: string): string => new Date(time).toLocaleString('sv');
