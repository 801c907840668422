import { BrokerError, ErrorCode, hasBrokerErrorCode, throwIfFailed } from '../../../../lib/kafka/errors';

test.each([
  ['that kafkajs knows', 6, 'NOT_LEADER_FOR_PARTITION (6)'],
  ['newer than kafkajs', 100, 'UNKNOWN_TOPIC_ID (100)'],
  ['that is undefined in the protocol', 9999, '(9999)'],
])('an error code %s is named in the message', (_, errorCode, name) => {
  expect(() => throwIfFailed({ errorCode })).toThrow(name);
});

test('code 0 is success', () => {
  expect(() => throwIfFailed({ errorCode: 0 })).not.toThrow();
});

test('hasBrokerErrorCode matches only a BrokerError with one of the codes', () => {
  const { ILLEGAL_GENERATION, UNKNOWN_MEMBER_ID } = ErrorCode;
  expect(hasBrokerErrorCode(new BrokerError(UNKNOWN_MEMBER_ID), ILLEGAL_GENERATION, UNKNOWN_MEMBER_ID)).toBe(true);
  expect(hasBrokerErrorCode(new BrokerError(UNKNOWN_MEMBER_ID), ILLEGAL_GENERATION)).toBe(false);
  expect(hasBrokerErrorCode({ code: UNKNOWN_MEMBER_ID }, UNKNOWN_MEMBER_ID)).toBe(false);
});
