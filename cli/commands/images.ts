import { type Command, Option } from 'commander';
import { runDocker } from '../../local/docker';
import { buildFallbackImage } from '../../local/fallback-images';
import { DEFAULT_JAVA_IMAGE } from '../../topology/images';
import { MIN_JAVA_VERSION } from '../../topology/versions';
import { printDownloadProgress } from '../download-progress';
import { createCommand } from '../options';

const BUILD_EXAMPLE = 'olh images build --base eclipse-temurin:25-jre';

export const createImagesCommand = (): Command =>
  createCommand('images', 'Manage the container images for Kafka and Hadoop.', BUILD_EXAMPLE).addCommand(
    createCommand(
      'build',
      'Build fallback images for apache/kafka and apache/hadoop from their Maven artifacts.',
      BUILD_EXAMPLE,
    )
      .addOption(
        new Option('--base <image>', `a Debian or Ubuntu image with Java ${MIN_JAVA_VERSION} or later`)
          .env('OLH_BASE_IMAGE')
          .default(DEFAULT_JAVA_IMAGE),
      )
      .action(buildImages),
  );

async function buildImages({ base: baseImage }: { base: string }): Promise<void> {
  // Fail before the download if the Docker engine is unavailable.
  await runDocker('version');
  for (const software of ['kafka', 'hadoop'] as const) {
    console.log(`Building the ${software} image on ${baseImage}…`);
    const image = await buildFallbackImage(software, baseImage, { onDownload: printDownloadProgress });
    console.log(`Built ${image}.`);
  }
  console.log(
    'cdktf deploy now uses these images on this Docker engine. To use the official images, remove these with docker rmi.',
  );
}
