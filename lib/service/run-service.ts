import type { Express, Router } from 'express';
import { once, setMaxListeners } from 'node:events';
import { type Logger, pino } from 'pino';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { withTimeout } from '../support/async';
import { getErrorMessage } from '../support/errors';
import { createOriginCheck } from '../http/origin-checks';
import { createHttpServer, drainHttpServer, type TlsFiles } from '../http/server';
import { registerGauge, registerLabelledGauge } from './metrics';
import { type ApiDescription, createOpenApiDocument } from '../http/openapi';
import { sendJson } from '../http/problem';
import {
  readSettings,
  type SERVICE_SETTINGS,
  type ServiceSettings,
  SettingsError,
  type InferSettings,
} from './settings';

const DRAIN_TIMEOUT_MS = 20_000;

export interface ServiceContext<Settings> {
  /** The validated environment variables, with the types and defaults of the schemas passed to `runService`. */
  readonly settings: Settings;
  readonly log: Logger;
  readonly metrics: Registry;
  /** Aborted when the process receives SIGINT or SIGTERM. */
  readonly shutdownSignal: AbortSignal;
}

/** A second port that serves the same API to external clients. */
export interface PublicListener {
  readonly host: string;
  readonly port: number;
  readonly tls?: TlsFiles;
  /** Whether clients other than the operator can reach it. If so, it omits /metrics and the details of /readyz. */
  readonly isPublic: boolean;
}

export interface Service {
  readonly api?: ApiDescription & { readonly router: Router };
  readonly publicListener?: PublicListener;
  /** Returns the reasons why the service is not ready, or an empty array if it is ready. */
  getReadinessErrors(): string[];
  /** Returns additional fields for the response of /readyz. */
  getReadinessDetails?(): object;
  /** Completes in-flight work during shutdown. */
  drain?(): Promise<void>;
}

/**
 * Runs a service in this process. It reads the settings in `schemas` from the environment, calls `start`, and serves
 * the service's API, /healthz, /readyz and /metrics. On SIGINT or SIGTERM it drains the service and exits.
 */
export function runService<Schemas extends typeof SERVICE_SETTINGS>(
  name: string,
  schemas: Schemas,
  start: (context: ServiceContext<InferSettings<Schemas>>) => Service,
): void {
  const log = pino(
    {
      base: { service: name, pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    pino.destination({ sync: true }),
  );
  process.on('uncaughtException', (error) => {
    const isSettingsError = error instanceof SettingsError;
    if (isSettingsError) log.fatal(`invalid settings: ${error.message}`);
    else log.fatal({ err: error }, 'crashed');
    process.exit(isSettingsError ? 2 : 1);
  });

  const settings = readSettings(schemas);
  void serveUntilShutdown(name, settings, log, (context) => start({ ...context, settings }));
}

async function serveUntilShutdown(
  name: string,
  settings: ServiceSettings,
  log: Logger,
  start: (context: Omit<ServiceContext<unknown>, 'settings'>) => Service,
): Promise<void> {
  log.level = settings.OLH_LOG_LEVEL;
  const shutdownController = new AbortController();
  setMaxListeners(0, shutdownController.signal);
  const shutdownRequested = once(shutdownController.signal, 'abort');
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => shutdownController.abort());

  const metrics = new Registry();
  collectDefaultMetrics({ register: metrics, eventLoopMonitoringPrecision: 100 });
  const service = start({ log, metrics, shutdownSignal: shutdownController.signal });
  const { api, publicListener } = service;
  const getReadinessErrors = (): string[] =>
    shutdownController.signal.aborted ? ['stopping'] : service.getReadinessErrors();
  registerGauge(metrics, 'olh_ready', '1 if the service is ready', () => Number(getReadinessErrors().length === 0));
  registerLabelledGauge(metrics, 'olh_problem', '1 for each reason why the service is not ready', ['cause'], () =>
    getReadinessErrors().map((cause) => ({ cause })),
  );

  function addRoutes(app: Express, isPublic: boolean): void {
    app.use(createOriginCheck(settings.OLH_ALLOWED_HOSTS), api?.router ?? []);
    app.get('/healthz', (_request, response) => sendJson(response, 200, { alive: true }));
    app.get('/readyz', (_request, response) => {
      const problems = getReadinessErrors();
      const ready = problems.length === 0;
      const body = isPublic ? { ready } : { ready, problems, ...service.getReadinessDetails?.() };
      sendJson(response, ready ? 200 : 503, body);
    });
    app.get('/openapi.json', (_request, response) =>
      sendJson(response, 200, createOpenApiDocument(name, api ?? { paths: {} })),
    );
    if (isPublic) return;
    app.get('/metrics', async (_request, response) => response.type(metrics.contentType).end(await metrics.metrics()));
  }

  const internalListener: PublicListener = { host: settings.OLH_HOST, port: settings.OLH_PORT, isPublic: false };
  const listeners = publicListener ? [publicListener, internalListener] : [internalListener];
  const servers = listeners.map(({ host, port, tls, isPublic }) =>
    createHttpServer(log, (app) => addRoutes(app, isPublic), tls).listen({ host, port, backlog: 4096 }),
  );
  await Promise.all(servers.map((server) => once(server, 'listening')));
  log.info({ port: (publicListener ?? internalListener).port }, 'listening');

  await shutdownRequested;
  log.info('draining');
  const drained = Promise.all([...servers.map(drainHttpServer), service.drain?.()]);
  try {
    await withTimeout(drained, DRAIN_TIMEOUT_MS, () => new Error(`Draining timed out after ${DRAIN_TIMEOUT_MS} ms`));
    log.info('stopped');
  } catch (error) {
    log.warn({ cause: getErrorMessage(error) }, 'stopped before in-flight work completed');
  }
  process.exit(0);
}
