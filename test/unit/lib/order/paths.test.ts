import { buildSync } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { getDayFilePath, parseDayFileIds } from '../../../../lib/order/paths';
import { createOrderJson } from '../../fixtures/orders';

const IDS = { regionId: '044', businessId: '000000314', stateId: '600028' };

test("a day file's path contains the ids and the date, and the ids can be parsed from it", () => {
  const path = getDayFilePath(IDS, '2027-03-09');
  expect(path).toBe('/orders/044/000000314/600028/2027/03/09/orders.json');
  expect(parseDayFileIds(path)).toEqual(IDS);
});

describe("an order's day file is determined by its local date", () => {
  const DATE_PATH_BY_ORDER_TIME = {
    '2027-01-01T00:00:00+14:00': '2027/01/01',
    '2026-12-31T23:59:59.999-12:00': '2026/12/31',
    '2027-03-14T02:30:00Z': '2027/03/14',
    '20280229T0015+0545': '2028/02/29',
  };

  // Node reads the time zone and the locale at startup, so each host is simulated by a child process.
  const [program] = buildSync({
    stdin: {
      resolveDir: resolve(__dirname, '../../../../lib/order'),
      contents: `
        import { acceptOrder } from './accept';
        import { getDestination } from './stored-line';
        const context = { receivedAt: new Date().toISOString() };
        const paths = JSON.parse(process.env.ORDERS).map((text) => getDestination(acceptOrder(text, context).line).path);
        const { timeZone, locale } = Intl.DateTimeFormat().resolvedOptions();
        console.log(JSON.stringify({ timeZone, locale, paths }));`,
    },
    bundle: true,
    platform: 'node',
    write: false,
  }).outputFiles;

  test.each([
    ['Pacific/Kiritimati', 'th-TH'],
    ['America/Los_Angeles', 'ar-EG'],
  ])('on a host in %s with the locale %s', (timeZone, locale) => {
    const orders = Object.keys(DATE_PATH_BY_ORDER_TIME).map((orderTime) =>
      createOrderJson({ orderTime, currency: 'EUR' }),
    );
    const output = execFileSync(process.execPath, {
      input: program?.text,
      env: { TZ: timeZone, LC_ALL: `${locale.replace('-', '_')}.UTF-8`, ORDERS: JSON.stringify(orders) },
    });
    expect(JSON.parse(output.toString())).toEqual({
      timeZone,
      locale,
      paths: Object.values(DATE_PATH_BY_ORDER_TIME).map((day) => `/orders/044/000000314/600028/${day}/orders.json`),
    });
  });
});
