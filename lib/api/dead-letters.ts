import type { RecordPosition } from '../kafka/record';
import { createIdSchema } from '../order/schema';

/** `replaying` means that a replay started and may not have completed, so the dead letter still counts as open. */
export type DeadLetterState = 'open' | 'replaying' | 'replayed' | 'discarded';

/** `{regionId}-{offset in orders.DLT}`, with `{partition}-` before the offset unless that is 0. */
export const DEAD_LETTER_ID_SCHEMA = { type: 'string', pattern: '^[0-9]{3}-([1-9][0-9]{0,5}-)?[0-9]{1,15}$' } as const;

export const formatDeadLetterId = (regionId: string, { partition, offset }: RecordPosition): string =>
  partition === 0 ? `${regionId}-${offset}` : `${regionId}-${partition}-${offset}`;

/** @param id Must match `DEAD_LETTER_ID`. */
export function parseDeadLetterId(id: string): RecordPosition & { readonly regionId: string } {
  const [regionId = '', ...numbers] = id.split('-');
  return { regionId, partition: Number(numbers.at(-2) ?? 0), offset: Number(numbers.at(-1)) };
}

export const MAX_DISCARD_IDS = 10_000;

/** A dead letter must match every field that is given. */
export interface DeadLetterFilter {
  readonly businessId?: string | undefined;
  readonly reason?: string | undefined;
  readonly before?: string | undefined;
}

const FILTER_PARAMETERS = {
  businessId: createIdSchema('businessId'),
  reason: { type: 'string', minLength: 1, maxLength: 2000, description: 'Text that the reason contains.' },
  before: {
    type: 'string',
    pattern: '^\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])$',
    description: 'Matches dead letters written before this date, in UTC.',
  },
} as const;

export interface DiscardResult {
  /** The number of selected dead letters that were open before the request. */
  readonly discardedCount: number;
  readonly rejections: readonly { readonly id: string; readonly status: number; readonly detail: string }[];
}

export interface DeadLetterSummary {
  readonly id: string;
  readonly state: DeadLetterState;
  readonly reason: string;
  /** The consumer group that failed to process the record. */
  readonly consumer: string;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly writtenAt: string;
  readonly bytes: number;
}

export interface DeadLetterDetail extends DeadLetterSummary {
  readonly key: string | null;
  /** Base64 preserves values that are not valid UTF-8. Null for a tombstone. */
  readonly valueBase64: string | null;
}

export interface DeadLetterListing {
  readonly deadLetters: readonly DeadLetterSummary[];
  /** Whether `limit` truncated the listing. */
  readonly hasMore: boolean;
  /** An error message for each region whose dead letters could not be listed. */
  readonly problems: readonly string[];
}

export interface ReplayResult {
  readonly id: string;
  readonly eventId: string;
}

export const DEAD_LETTER_ENDPOINTS = {
  list: {
    path: '/api/v1/dead-letters',
    summary: 'List dead letters, oldest first',
    responseDescription: '`deadLetters`, `hasMore` and `problems`.',
    parameters: {
      all: { type: 'boolean', default: false, description: 'Include dead letters that were replayed or discarded.' },
      limit: {
        type: 'integer',
        minimum: 1,
        maximum: 10_000,
        default: 100,
        description: 'The maximum number of dead letters per region.',
      },
      ...FILTER_PARAMETERS,
    },
  },
  show: {
    path: '/api/v1/dead-letter',
    summary: 'Read one dead letter',
    responseDescription: 'The summary of the dead letter, with its key and value.',
    parameters: { id: DEAD_LETTER_ID_SCHEMA },
    required: ['id'],
  },
  replay: {
    method: 'post',
    path: '/api/v1/dead-letter/replay',
    summary: 'Replay a dead letter, or replace it with the corrected order in the body. Idempotent',
    responseDescription: "The order's `eventId`.",
    parameters: { id: DEAD_LETTER_ID_SCHEMA },
    required: ['id'],
  },
  discard: {
    method: 'post',
    path: '/api/v1/dead-letter/discard',
    summary: 'Mark a dead letter as discarded',
    responseDescription: 'The `id` of the dead letter.',
    parameters: { id: DEAD_LETTER_ID_SCHEMA },
    required: ['id'],
  },
  discardByIds: {
    method: 'post',
    path: '/api/v1/dead-letters/discard',
    summary: 'Discard the dead letters whose ids are in the body, a JSON array of at most 10,000',
    responseDescription: '`discardedCount`, and `rejections`, each with its `id`, `status` and `detail`.',
  },
  discardByFilter: {
    method: 'post',
    path: '/api/v1/dead-letters/discard-matching',
    summary: 'Discard every open dead letter that matches the parameters, or all of them if none is given',
    responseDescription: '`discardedCount`.',
    parameters: FILTER_PARAMETERS,
  },
} as const;
