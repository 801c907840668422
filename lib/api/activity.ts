import type { RecordOrigin } from '../kafka/record';
import { createIdSchema } from '../order/schema';

export const ACTIVITY_TYPES = ['archived', 'event', 'error', 'new-business', 'new-outlet'] as const;
export type ActivityType = (typeof ACTIVITY_TYPES)[number];

/** A Kafka record produces at most one line of each type. */
export interface ActivityLine {
  readonly type: ActivityType;
  readonly message: string;
  readonly origin: RecordOrigin;
}

export type ActivitySummary = Record<ActivityType, number>;

export const ACTIVITY_ENDPOINT = {
  path: '/api/v1/activity',
  summary: 'Read the activity log, without duplicates',
  responseDescription:
    "NDJSON: each line's `regionId`, `type`, `message` and `origin`; or for each region, its count of each type.",
  parameters: {
    regionId: createIdSchema('regionId'),
    businessId: createIdSchema('businessId'),
    type: { enum: ACTIVITY_TYPES },
    follow: { type: 'boolean', default: false },
    summary: { type: 'boolean', default: false },
  },
} as const;
