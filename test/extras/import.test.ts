import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createToken } from '../support/gateway';
import { startOlh } from '../support/olh';
import { createOrder, generateBusinessId, toNdjson } from '../support/orders';
import { getSharedPlatform } from '../support/platform';

const platform = getSharedPlatform();
const tempDirectory = mkdtempSync(join(tmpdir(), 'olh-import-'));
afterAll(() => rmSync(tempDirectory, { recursive: true }));

function writeTempFile(name: string, contents: string | Buffer) {
  writeFileSync(join(tempDirectory, name), contents);
  return join(tempDirectory, name);
}

test('a repeated import in any format adds no duplicates, and two identical keyless orders are both stored', async () => {
  const keylessOrder = createOrder(generateBusinessId());
  const postedOrder = { ...keylessOrder, orderId: 1001 };
  await platform.postWithRetry([postedOrder]);
  const orders = [keylessOrder, postedOrder, keylessOrder];
  const rows = orders.flatMap(({ products, businessId, orderTime, orderId = '' }) =>
    products.map(({ name, quantity, price }) =>
      [businessId, '091,110022,00000000001', orderTime, orderId, name, quantity, price].join(),
    ),
  );
  const files = [
    writeTempFile('a.ndjson', toNdjson(orders)),
    writeTempFile('a.json.gz', gzipSync(JSON.stringify(orders, null, 2))),
    writeTempFile(
      'a.csv',
      ['businessId,regionId,stateId,outletId,orderTime,orderId,name,quantity,price', ...rows].join('\n'),
    ),
  ];
  const { status, stdout } = await platform.runOlh('import', '--json', ...files);
  expect([status, JSON.parse(stdout).files]).toMatchObject([0, Array(3).fill({ imported: 3, rejected: 0 })]);
  const stdinImport = startOlh(['import', '-', '--to', platform.addresses.producer], {}, gzipSync(toNdjson(orders)));
  expect(await stdinImport.done).toMatchObject({ status: 0, stdout: '-: 3 orders imported, 0 rejected.\n' });
  expect(await platform.flushAndReadDayFile(keylessOrder)).toHaveLength(3);
});

test('rejected orders are written to a file that can be corrected and imported, and a dry run writes nothing', async () => {
  const baseOrder = createOrder(generateBusinessId());
  const file = writeTempFile(
    'b.csv',
    [
      'Ticket;Order time;Name;Quantity;Price',
      '1;2026-06-11 10:30;=Tea;1;20,50',
      '2;2026-06-11 10:31;Bun;1;5',
      '1;2026-06-11 10:30;Cake;-1;30',
    ].join('\r\n'),
  );
  const options = [
    '--column',
    'orderId=Ticket',
    '--time-zone',
    'Asia/Kolkata',
    '--business',
    baseOrder.businessId,
    '--region',
    '091',
    '--state',
    '110022',
    '--outlet',
    '00000000001',
  ];
  const rejectsPath = join(tempDirectory, 'b.rejected.csv');
  expect(await platform.runOlh('import', file, '--dry-run', ...options)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('line 2: quantity on line 4'),
  });
  expect([existsSync(rejectsPath), await platform.flushAndReadDayFile(baseOrder)]).toEqual([false, []]);

  expect((await platform.runOlh('import', file, ...options)).status).toBe(1);
  const text = readFileSync(rejectsPath, 'utf8');
  expect(text).toMatch(
    /^\uFEFFRejected orders.*\nimportLine;importReason;Ticket.*\n2;.*quantity.*;'=Tea;.*\n4;.*Cake;'-1;30\n$/,
  );
  expect(
    (await platform.runOlh('import', writeTempFile('b.rejected.csv', text.replace("'-1", '1')), ...options)).status,
  ).toBe(0);
  expect(
    (
      await platform.runOlh(
        'import',
        writeTempFile('b.csv', readFileSync(file, 'utf8').replace(';-1', ';1')),
        ...options,
      )
    ).status,
  ).toBe(0);
  expect(await platform.flushAndReadDayFile(baseOrder)).toMatchObject([
    { orderId: '2', orderTime: '2026-06-11T10:31:00+05:30' },
    { orderId: '1', products: [{ name: '=Tea', price: 20.5 }, { name: 'Cake' }] },
  ]);
});

test('through the gateway, the token supplies ids, and only the orders that the gateway rejects are skipped', async () => {
  const baseOrder = createOrder(generateBusinessId());
  const { token } = await createToken(platform, baseOrder.businessId);
  const { businessId, ...otherFields } = baseOrder;
  const orders = [
    { ...otherFields, orderId: 1 },
    { ...otherFields, orderId: 2, regionId: '044' },
    createOrder(generateBusinessId()),
    { ...otherFields, orderId: 3, businessId },
  ];
  const file = writeTempFile('c.ndjson', `${toNdjson(orders)}\n{"truncated": `);
  const [result] = JSON.parse((await platform.runOlh('import', file, '--json', '--token', token)).stdout).files;
  expect(result).toMatchObject({ imported: 2, rejected: 3 });
  expect(
    readFileSync(result.rejectsFile, 'utf8')
      .match(/"importLine":\d/g)
      .sort(),
  ).toEqual([2, 3, 5].map((line) => `"importLine":${line}`));
  await platform.waitForDayFile(baseOrder, 2);
  expect(await platform.runOlh('import', file, '--to', platform.addresses.gateway)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('needs a token'),
  });
});

test('an import that is killed and rerun stores each order once', async () => {
  const baseOrder = createOrder(generateBusinessId());
  const lines = toNdjson(Array.from({ length: 5000 }, (_, index) => ({ ...baseOrder, discount: index % 7 })));
  const firstImport = startOlh(['import', '-', '--url', platform.addresses.console], {}, null);
  firstImport.child.stdin.write(lines.slice(0, lines.length / 2));
  await platform.waitForDayFile(baseOrder, 2000);
  firstImport.child.kill('SIGKILL');
  expect((await platform.runOlh('import', writeTempFile('d.ndjson', lines))).status).toBe(0);
  expect(await platform.flushAndReadDayFile(baseOrder)).toHaveLength(5000);
});
