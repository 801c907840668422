import type { ServerResponse } from 'node:http';

/** Returns a signal that is aborted when `response` ends, its client disconnects, or `shutdownSignal` is aborted. */
export function createDisconnectSignal(response: ServerResponse, shutdownSignal?: AbortSignal): AbortSignal {
  const closeController = new AbortController();
  response.once('close', () => closeController.abort());
  return shutdownSignal ? AbortSignal.any([shutdownSignal, closeController.signal]) : closeController.signal;
}
