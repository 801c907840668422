import { Image } from '@cdktf/provider-docker/lib/image';
import type { Construct } from 'constructs';
import type { ServerSoftware } from '../topology/deployment-target';
import { SERVER_IMAGES } from '../topology/images';
import { hasImage } from './docker-engine';

/** Uses `requestedImage` if set, else the fallback image if it exists on this engine, else the official image. */
export function createServerImage(
  scope: Construct,
  software: ServerSoftware,
  requestedImage: string | undefined,
): Image {
  const { officialImage, fallbackImage } = SERVER_IMAGES[software];
  const name = requestedImage ?? (hasImage(fallbackImage) ? fallbackImage : officialImage);
  return new Image(scope, 'image', {
    name,
    // Other stacks may use the image, and the next deploy need not pull it again.
    keepLocally: true,
  });
}
