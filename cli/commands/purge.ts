import type { Command } from 'commander';
import { runDocker } from '../../local/docker';
import { isVolumeName, isVolumeOfRegion } from '../../topology/names';
import { requireConfirmation } from '../confirm';
import { createCommand, createIdParser } from '../options';

interface PurgeOptions {
  readonly region?: string;
  readonly yes?: boolean;
}

export const createPurgeCommand = (): Command =>
  createCommand(
    'purge',
    'Delete the data volumes that remain after cdktf destroy, and every order in them.',
    'olh purge',
  )
    .option('--region <id>', "only this region's volumes; its orders in HDFS are retained", createIdParser('regionId'))
    .option('-y, --yes', 'skip the confirmation prompt')
    .action(purgeVolumes);

async function purgeVolumes({ region, yes }: PurgeOptions): Promise<void> {
  const volumes = (await runDocker('volume', 'ls', '--quiet'))
    .filter((name) => isVolumeName(name) && (region === undefined || isVolumeOfRegion(name, region)))
    .sort();
  if (volumes.length === 0) return console.log('There are no data volumes to delete.');

  await assertVolumesUnused(volumes);
  console.log(volumes.join('\n'));
  if (!yes) {
    await requireConfirmation(`Permanently delete these ${volumes.length} volumes, and every order in them?`);
    await assertVolumesUnused(volumes);
  }
  await runDocker('volume', 'rm', ...volumes);
  console.log(`Deleted ${volumes.length} volumes.`);
}

/** `docker volume rm` is not atomic: it would delete the unused volumes, and leave a cluster with partial data. */
async function assertVolumesUnused(volumes: readonly string[]): Promise<void> {
  const volumeFilters = volumes.map((name) => `--filter=volume=${name}`);
  const containers = await runDocker('ps', '--all', '--format={{.Names}}', ...volumeFilters);
  if (containers.length > 0) {
    throw new Error(
      `The volumes are in use by ${containers.sort().join(', ')}. Run cdktf destroy first. Nothing was deleted.`,
    );
  }
}
