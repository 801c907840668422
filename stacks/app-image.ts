import { Image } from '@cdktf/provider-docker/lib/image';
import { TerraformAsset, TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempDisposableSync, mkdtempSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { MIN_NODE_VERSION } from '../topology/versions';
import { DUCKDB_VERSION, findInstalledBinding, usesDuckDb } from './duckdb-binding';

const BUNDLES_DIRECTORY = join(__dirname, '..', 'dist', 'apps');

/** Builds an app's bundle into an image. The tag is a hash of the build inputs, so only a changed app is redeployed. */
export function createAppImage(scope: Construct, app: string, baseImage: string): Image {
  const bundle = join(BUNDLES_DIRECTORY, app);
  const buildArgs = {
    BASE_IMAGE: baseImage,
    MIN_NODE_VERSION,
    ...(usesDuckDb(app) && { DUCKDB_VERSION }),
    // Gives each stack distinct images, so that destroying one stack removes no image that another uses.
    OWNER: `${TerraformStack.of(scope).node.id}/${scope.node.id}`,
  };
  const hash = createHash('sha256').update(JSON.stringify(buildArgs));
  for (const file of readdirSync(bundle).sort()) hash.update(file).update(readFileSync(join(bundle, file)));
  const tag = hash.digest('hex').slice(0, 12);

  const path = usesDuckDb(app) ? createBuildContext(bundle) : bundle;
  const context = new TerraformAsset(scope, `${app}-bundle`, { path, assetHash: tag });
  return new Image(scope, `${app}-image`, {
    name: `orderlakehouse/${app}:${tag}`,
    buildAttribute: { context: context.path, buildArgs },
    // The new build reuses the old image's layers.
    lifecycle: { createBeforeDestroy: true },
  });
}

let contextsDirectory: string | undefined;

/**
 * Copies the bundle to a temporary directory and links DuckDB's binding into it. The directory is deleted only at
 * process exit, because synthesis reads it later.
 */
function createBuildContext(bundle: string): string {
  const binding = findInstalledBinding();
  if (!binding) return bundle;
  if (contextsDirectory === undefined) {
    const tempDirectory = mkdtempDisposableSync(join(tmpdir(), 'olh-bundles-'));
    process.once('exit', () => tempDirectory.remove());
    contextsDirectory = tempDirectory.path;
  }
  const context = mkdtempSync(join(contextsDirectory, 'context-'));
  cpSync(bundle, context, { recursive: true });
  const link = join(context, 'node_modules', binding.name);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(binding.directory, link);
  return context;
}
