export const ORDERS_ROOT = '/orders';
export const DAY_FILE_NAME = 'orders.json';

/** A day file holds the orders of one region, business and state for one local date, one order per line. */
export interface DayFileIds {
  readonly regionId: string;
  readonly businessId: string;
  readonly stateId: string;
}

/** @param date The order's local date, as `yyyy-MM-dd`. */
export function getDayFilePath({ regionId, businessId, stateId }: DayFileIds, date: string): string {
  return `${ORDERS_ROOT}/${regionId}/${businessId}/${stateId}/${date.replaceAll('-', '/')}/${DAY_FILE_NAME}`;
}

export function parseDayFileIds(path: string): DayFileIds {
  const [regionId = '', businessId = '', stateId = ''] = path.slice(ORDERS_ROOT.length + 1).split('/');
  return { regionId, businessId, stateId };
}

const DAY_FILE_PATTERN = /^\/orders\/\d{3}\/\d{9}\/\d{6}\/(\d{4})\/(\d\d)\/(\d\d)\/orders\.json$/;

export const isDayFile = (path: string): boolean => DAY_FILE_PATTERN.test(path);

/** Returns the month of a day file's path, as `yyyy-MM`. */
export const getDayFileMonth = (path: string): string => path.replace(DAY_FILE_PATTERN, '$1-$2');

/** Returns the date of a day file's path, as `yyyy-MM-dd`. */
export const getDayFileDate = (path: string): string => path.replace(DAY_FILE_PATTERN, '$1-$2-$3');
