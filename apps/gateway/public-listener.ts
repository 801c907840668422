import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { TlsFiles } from '../../lib/http/server';
import type { PublicListener } from '../../lib/service/run-service';
import { SettingsError } from '../../lib/service/settings';
import { getErrorMessage } from '../../lib/support/errors';
import { isLoopback } from '../../lib/support/loopback';
import type { GatewaySettings } from './settings';

/** Configures the listener for POS clients. A non-loopback host requires TLS, so tokens are never sent in plaintext. */
export function createPublicListener(settings: GatewaySettings): PublicListener {
  const { OLH_GATEWAY_HOST: host, OLH_GATEWAY_PORT: port, OLH_BEHIND_TLS_PROXY: hasTlsProxy } = settings;
  const publicHost = settings.OLH_PUBLISHED_HOST || host;
  const tls = readTlsFiles(settings);
  if (!isLoopback(publicHost) && !tls && !hasTlsProxy) {
    throw new SettingsError(
      `listening on ${publicHost} needs TLS. Set OLH_TLS_CERT_FILE and OLH_TLS_KEY_FILE, or OLH_BEHIND_TLS_PROXY=true if a proxy terminates TLS`,
    );
  }
  return { host, port, tls, isPublic: hasTlsProxy || !isLoopback(publicHost) };
}

function readTlsFiles({
  OLH_TLS_CERT_FILE: certFile,
  OLH_TLS_KEY_FILE: keyFile,
}: GatewaySettings): TlsFiles | undefined {
  if (!certFile && !keyFile) return undefined;
  try {
    const tls = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    throw new SettingsError(
      `OLH_TLS_CERT_FILE and OLH_TLS_KEY_FILE must be the absolute paths of a PEM certificate and its key (${getErrorMessage(error)})`,
    );
  }
}
