import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { promisify } from 'node:util';
import { SAMPLE_ORDER } from '../../lib/order/schema';
import { version } from '../../package.json';
import { Project } from '../deploy/project';
import { EXAMPLE_CONSUMER_PATH } from '../support/example-consumer';
import { waitUntil } from '../support/wait-until';
import { requestJson } from '../support/http';
import { findFreePortBase } from '../support/test-pipeline';

jest.setTimeout(900_000);

const tempDirectory = mkdtempSync(join(tmpdir(), 'olh-package-'));
const source = new Project();
afterAll(() => {
  rmSync(tempDirectory, { recursive: true });
  source.remove();
});

// npm's own variables would point a nested npm back at this checkout.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|NODE_ENV)/.test(name),
    ),
  ),
  CHECKPOINT_DISABLE: '1',
};

async function runProgram(cwd: string, program: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(program, args, { cwd, env, maxBuffer: Infinity }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** Disposal interrupts the process, and waits until it has exited. */
function startProcess(program: string, args: string[], cwd: string, settings = {}) {
  const child = spawn(program, args, { cwd, env: { ...env, ...settings } });
  const exited = once(child, 'exit');
  const running = {
    output: '',
    async [Symbol.asyncDispose]() {
      child.kill('SIGINT');
      await exited;
    },
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (running.output += text));
  return running;
}

/** Each expected error shows that a type is not `any`. */
const TYPE_ASSERTIONS = `
  import { type Order, orderSchema } from 'orderlakehouse';
  import { type Db, KAFKA_SETTINGS, runService, SERVICE_SETTINGS } from 'orderlakehouse/consumer';
  // @ts-expect-error
  export const ids: Order['businessId'][] = [orderSchema.required.length];
  // @ts-expect-error
  export const query = (db: Db<{ refunds: { eventId: string } }>) => db.selectFrom('sales');
  runService('types', { ...SERVICE_SETTINGS, ...KAFKA_SETTINGS }, ({ settings, log }) => {
    // @ts-expect-error
    const regionId: number = settings.OLH_REGION_ID;
    // @ts-expect-error
    log.shout(regionId);
    throw new Error('This file is only compiled');
  });`;

const SOURCES = {
  async 'the tarball of npm pack'() {
    await runProgram(source.directory, 'npm', 'pack', '--pack-destination', tempDirectory);
    return join(tempDirectory, `orderlakehouse-${version}.tgz`);
  },
  async 'a git URL'() {
    const runGit = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args], {
        cwd: source.directory,
        stdio: 'ignore',
      });
    runGit('init');
    runGit('add', '.', ':!node_modules');
    runGit('commit', '-m', 'Test');
    return `git+file://${source.directory}`;
  },
};

describe.each(Object.keys(SOURCES))('installed from %s', (name) => {
  const installDirectory = join(tempDirectory, name.replace(/\W/g, ''));
  const project = `${installDirectory}-project`;
  const olh = join(installDirectory, 'node_modules/.bin/olh');

  beforeAll(async () => {
    mkdirSync(installDirectory);
    writeFileSync(join(installDirectory, 'package.json'), '{}');
    await runProgram(installDirectory, 'npm', 'install', '--no-audit', '--no-fund', await SOURCES[name]());
  });

  test('a project from olh init passes the type check with the example consumer, and synthesizes', async () => {
    await runProgram(installDirectory, olh, 'init', project);
    await expect(runProgram(installDirectory, olh, 'init', project)).rejects.toThrow('not empty');
    await runProgram(project, 'npm', 'install', '--no-audit', '--no-fund');
    cpSync(join(project, 'node_modules/orderlakehouse', EXAMPLE_CONSUMER_PATH), join(project, 'refunds.ts'));
    writeFileSync(join(project, 'types.ts'), TYPE_ASSERTIONS);
    await runProgram(project, 'npx', 'tsc');
    // Without skipLibCheck, an import that the package's declarations can't resolve is an error, and not `any`.
    const consumerConfig = {
      extends: './tsconfig.json',
      compilerOptions: { skipLibCheck: false },
      files: ['refunds.ts'],
    };
    writeFileSync(join(project, 'tsconfig.consumer.json'), JSON.stringify(consumerConfig));
    await runProgram(project, 'npx', 'tsc', '--project', 'tsconfig.consumer.json');
    expect(await runProgram(project, 'npx', 'cdktf', 'synth')).toContain('orderLakeHouse');
  });

  test("olh up stores an order and serves the console, and the project's consumer receives it", async () => {
    const portBase = String(await findFreePortBase());
    await using up = startProcess(olh, ['up', '--with', 'inventory', '--port-base', portBase], installDirectory);
    const [, producer, url] = await waitUntil(() => /curl (\S+) [^]*--url (\S+)/.exec(up.output).slice(), 600_000);
    const { body } = await requestJson('POST', producer, { ...SAMPLE_ORDER, kind: 'refund' });
    await waitUntil(async () =>
      expect(await runProgram(installDirectory, olh, 'cat', '/orders', '--url', url)).toContain(body.eventId),
    );
    const sql = 'FROM orders JOIN order_status USING (eventId)';
    await waitUntil(async () =>
      expect(await runProgram(installDirectory, olh, 'query', sql, '--url', url)).toContain(body.eventId),
    );
    expect(await (await fetch(`${url}/web.js`)).text()).toContain('Overview');

    await using consumer = startProcess(process.execPath, ['--import', 'tsx', 'refunds.ts'], project, {
      OLH_PORT: String(await findFreePortBase()),
      OLH_REGION_ID: '091',
      OLH_KAFKA_BROKERS: /kafka:\/\/(\S+)/.exec(up.output)[1],
      OLH_DATA_DIR: 'data',
    });
    await waitUntil(() => {
      expect(consumer.output).toContain('listening');
      using database = new DatabaseSync(join(project, 'data/refunds.sqlite'), { readOnly: true });
      expect(database.prepare('SELECT eventId FROM refunds').get().eventId).toBe(body.eventId);
    });
  });
});
