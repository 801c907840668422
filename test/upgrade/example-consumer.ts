import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { Platform } from '../support/platform';
import { findFreePortBase } from '../support/test-pipeline';
import { waitUntil } from '../support/wait-until';
import { getGroupProgress } from './consumer-lag';

const SOURCE_PATH = 'examples/own-consumer/main.ts';

/** The released example consumer. Its SQLite file and consumer group persist between runs. */
export class ReleasedExample {
  constructor(
    private readonly releaseDirectory: string,
    private readonly dataDirectory: string,
  ) {}

  /** Runs the unchanged source against the `lib/` of `codeDirectory`, until its group has no lag. */
  async runUntilCaughtUp(codeDirectory: string, platform: Platform) {
    const projectDirectory = await mkdtemp(join(this.dataDirectory, 'example-'));
    await cp(join(this.releaseDirectory, SOURCE_PATH), join(projectDirectory, SOURCE_PATH));
    await symlink(join(codeDirectory, 'lib'), join(projectDirectory, 'lib'));

    const child = spawn(process.execPath, ['--import', 'tsx', join(projectDirectory, SOURCE_PATH)], {
      cwd: codeDirectory,
      env: {
        ...process.env,
        OLH_PORT: String(await findFreePortBase()),
        OLH_REGION_ID: '091',
        OLH_KAFKA_BROKERS: platform.addresses.brokers.join(),
        OLH_DATA_DIR: this.dataDirectory,
      },
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
      });
    }
    const closed = once(child, 'close');
    try {
      await waitUntil(async () => assert.equal((await getGroupProgress(platform, 'refunds')).lag, 0, output));
    } finally {
      child.kill('SIGTERM');
      await closed;
    }
    assert.equal(child.exitCode, 0, output);
  }

  listRefundIds() {
    const rows = this.withDatabase((database) => database.prepare('SELECT eventId FROM refunds').all());
    return rows.map(({ eventId }) => eventId).sort();
  }

  deleteRefund(eventId: string) {
    this.withDatabase((database) => database.prepare('DELETE FROM refunds WHERE eventId = ?').run(eventId));
  }

  private withDatabase<Result>(callback: (database: DatabaseSync) => Result) {
    using database = new DatabaseSync(join(this.dataDirectory, 'refunds.sqlite'));
    return callback(database);
  }
}
