import type Connection from 'kafkajs/src/network/connection';

type RequestQueue = Connection['requestQueue'];

/**
 * Disables a kafkajs timer while the request queue is empty. It would otherwise be rescheduled about 1,000 times per
 * second, with a negative delay that causes a Node warning.
 */
export function stopIdleTimer(queue: RequestQueue): void {
  const scheduleCheck = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
    if (this.pending.length > 0) scheduleCheck.call(this);
  };
}
