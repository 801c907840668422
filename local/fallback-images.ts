import { chmod, cp, mkdtempDisposable, readdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SERVER_IMAGES, type ServerImage } from '../topology/images';
import { KAFKA_DATA_PATH } from '../topology/kafka';
import type { ServerSoftware } from '../topology/deployment-target';
import { MAVEN_ARTIFACTS } from '../topology/versions';
import { runDocker } from './docker';
import { fetchJars, type FetchJarsOptions } from './jars';

/** Builds an image with the official image's layout and user from that version's Maven artifacts. Returns its tag. */
export async function buildFallbackImage(
  software: ServerSoftware,
  baseImage: string,
  options: FetchJarsOptions,
): Promise<string> {
  const image = SERVER_IMAGES[software];
  const jarDirectory = await fetchJars(software, MAVEN_ARTIFACTS[software], options);
  await using context = await mkdtempDisposable(join(tmpdir(), 'olh-image-'));
  for (const jar of await readdir(jarDirectory)) {
    await cp(join(jarDirectory, jar), join(context.path, image.getJarDirectory(jar), jar));
  }
  // A restrictive umask on the host would make the jars unreadable to the image's user.
  for (const path of await readdir(context.path, { recursive: true })) await chmod(join(context.path, path), 0o755);
  const writableDirectories = software === 'kafka' ? [KAFKA_DATA_PATH] : [];
  await writeFile(join(context.path, 'Dockerfile'), renderDockerfile(image, writableDirectories));
  await runDocker('build', '--tag', image.fallbackImage, '--build-arg', `BASE_IMAGE=${baseImage}`, context.path);
  return image.fallbackImage;
}

function renderDockerfile({ user, uid }: ServerImage, writableDirectories: readonly string[]): string {
  return `ARG BASE_IMAGE
FROM \${BASE_IMAGE}
USER root
RUN java -version && bash --version && setpriv --version
RUN useradd --non-unique --uid ${uid} ${user} && install -d -o ${user} /home/${user} ${writableDirectories.join(' ')}
COPY opt /opt
USER ${user}
`;
}
