import type { IncomingMessage } from 'node:http';
import { DEAD_LETTER_ID_SCHEMA, MAX_DISCARD_IDS } from '../api/dead-letters';
import { compileSchema } from '../order/validate';
import { readJsonBody } from '../http/json-body';
import { KIB } from '../support/units';

const MAX_BODY_BYTES = 512 * KIB;

const isIdList = compileSchema<string[]>({
  type: 'array',
  maxItems: MAX_DISCARD_IDS,
  description: `an array of at most ${MAX_DISCARD_IDS} ids`,
  items: { ...DEAD_LETTER_ID_SCHEMA, description: "a dead letter's id, such as 091-0" },
});

/** @throws Problem 400 unless the request's body is a JSON array of dead letter ids. */
export const readDeadLetterIds = (request: IncomingMessage): Promise<string[]> =>
  readJsonBody(request, isIdList, MAX_BODY_BYTES);
