import { createErrorFromCode } from 'kafkajs/src/protocol/error';

export const ErrorCode = {
  OFFSET_OUT_OF_RANGE: 1,
  UNKNOWN_TOPIC_OR_PARTITION: 3,
  MESSAGE_TOO_LARGE: 10,
  INVALID_TOPIC: 17,
  RECORD_LIST_TOO_LARGE: 18,
  ILLEGAL_GENERATION: 22,
  UNKNOWN_MEMBER_ID: 25,
  REBALANCE_IN_PROGRESS: 27,
  TOPIC_AUTHORIZATION_FAILED: 29,
  INVALID_TIMESTAMP: 32,
  TOPIC_ALREADY_EXISTS: 36,
  FENCED_INSTANCE_ID: 82,
  INVALID_RECORD: 87,
  UNKNOWN_TOPIC_ID: 100,
} as const;

/** A broker responded with an error code. */
export class BrokerError extends Error {
  constructor(readonly code: number) {
    super(`Kafka returned error ${formatErrorCode(code)}`);
  }
}

/** How a producer must treat a partition's error code. A batch that is `too large` may succeed in smaller parts. */
export function classifyProduceError(code: number): 'too large' | 'permanent' | 'retriable' {
  switch (code) {
    case ErrorCode.MESSAGE_TOO_LARGE:
    case ErrorCode.RECORD_LIST_TOO_LARGE:
      return 'too large';
    case ErrorCode.INVALID_TOPIC:
    case ErrorCode.TOPIC_AUTHORIZATION_FAILED:
    case ErrorCode.INVALID_TIMESTAMP:
    case ErrorCode.INVALID_RECORD:
      return 'permanent';
    default:
      return 'retriable';
  }
}

function formatErrorCode(code: number): string {
  // kafkajs has no names for the newer codes.
  const knownName = Object.entries(ErrorCode).find(([, knownCode]) => knownCode === code)?.[0];
  return `${knownName ?? createErrorFromCode(code).type} (${code})`;
}

export function throwIfFailed({ errorCode }: { readonly errorCode: number }): void {
  if (errorCode !== 0) throw new BrokerError(errorCode);
}

export const hasBrokerErrorCode = (error: unknown, ...codes: number[]): boolean =>
  error instanceof BrokerError && codes.includes(error.code);

/** No connection was established, so the broker did not receive the request. */
export class BrokerUnreachableError extends Error {}
