import { Problem } from '../http/problem';

/** Creates a 503 that tells the client whether its orders may have been stored, and when a retry is safe. */
export function createIntakeUnavailableProblem(cause: string, mayBeStored: boolean): Problem {
  const outcome = mayBeStored ? 'The orders may have been stored' : 'Nothing was stored';
  const advice = 'A retry is safe if each order has an orderId or an eventId, or the request an Idempotency-Key';
  return new Problem(503, `${cause}. ${outcome}. ${advice}.`, { mayBeStored }, { 'retry-after': '1' });
}
