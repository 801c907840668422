import envPaths from 'env-paths';
import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const DEFAULT_KEY_FILE = join(envPaths('orderlakehouse', { suffix: '' }).config, 'signing-key.pem');

/** Returns the private key that signs this user's tokens. It is never sent to a server. */
export function loadOrCreateSigningKey(file: string): KeyObject {
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
    writeFileSync(file, pem, { mode: 0o600, flag: 'wx' });
    console.error(`Created a signing key in ${file}. Keep it private.`);
  }
  const pem = readFileSync(file);
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === 'ed25519') return key;
  } catch {
    // A parse error is reported by the error below.
  }
  throw new Error(
    `${file} is not an Ed25519 private key in PEM format. To generate a key, pass --key-file a path that does not exist.`,
  );
}
