import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { type Backlog, NOT_RESPONDING, type ServiceStatus } from '../api/status';
import { pingBroker } from '../kafka/admin/broker-health';
import type { HealthTarget } from './settings';

const PROBE_TIMEOUT_MS = 2000;

type ProbeResult = Pick<ServiceStatus, 'problem' | 'backlog'>;

/** Returns a function that checks the health of every target in `targetsJson`, the value of `OLH_WATCH`. */
export function createHealthChecker(targetsJson: string): () => Promise<ServiceStatus[]> {
  const targets = JSON.parse(targetsJson) as HealthTarget[];
  return () => Promise.all(targets.map(checkTarget));
}

async function checkTarget({ check, pidFile, ...service }: HealthTarget): Promise<ServiceStatus> {
  const { problem, backlog } = await probeUrl(new URL(check)).catch((): ProbeResult => ({ problem: NOT_RESPONDING }));
  const pid = pidFile === undefined ? undefined : await readFile(pidFile, 'utf8').then(Number, () => undefined);
  return { ...service, healthy: problem === undefined, problem, pid, backlog };
}

async function probeUrl(url: URL): Promise<ProbeResult> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  if (url.protocol === 'kafka:') {
    await pingBroker(url.host, PROBE_TIMEOUT_MS);
    return {};
  }
  if (url.protocol === 'tcp:') {
    const socket = connect(Number(url.port), url.hostname);
    await once(socket, 'connect', { signal }).finally(() => socket.destroy());
    return {};
  }
  const response = await fetch(url, { signal });
  const { problems, backlog } = (await response.json()) as { problems?: string[]; backlog?: Backlog };
  if (response.ok) return { problem: backlog?.wait, backlog };
  return { problem: problems?.join('; ') ?? `responded with status ${response.status}`, backlog };
}
