import { KIB } from '../support/units';

export const MAX_ORDER_BYTES = 512 * KIB;
/** Serialization expands numbers such as 1e20, so a line can be larger than its order. It must fit a Kafka record. */
export const MAX_LINE_BYTES = 900 * KIB;
export const MAX_NESTING_DEPTH = 16;
export const MAX_VALIDATION_ERRORS = 100;
