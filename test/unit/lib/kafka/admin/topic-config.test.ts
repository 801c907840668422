import { findCorrections } from '../../../../../lib/kafka/admin/topic-config';

const DEFAULTS = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'unclean.leader.election.enable': 'false',
  'flush.messages': '1',
  'compression.type': 'uncompressed',
  'message.timestamp.type': 'LogAppendTime',
  'min.insync.replicas': '2',
};
const DURABLE_SPEC = { name: 'topic', isDurable: true };

test("a topic with the brokers' defaults needs no correction", () => {
  expect(findCorrections(DURABLE_SPEC, DEFAULTS, 3)).toEqual({});
});

test("the defaults are enforced only for a durable topic, and a spec's config for any topic", () => {
  const actual = { ...DEFAULTS, 'cleanup.policy': 'compact,delete', 'max.message.bytes': '10' };
  expect(findCorrections(DURABLE_SPEC, actual, 3)).toEqual({ 'cleanup.policy': 'delete' });
  const config = { 'max.message.bytes': '99' };
  expect(findCorrections({ name: 'topic', config }, actual, 3)).toEqual(config);
});

test.each([
  ['1', 3, { 'min.insync.replicas': '2' }],
  ['1', 1, {}],
  ['3', 3, {}],
])('min.insync.replicas=%s with %i brokers is corrected by %j', (value, brokerCount, expected) => {
  expect(findCorrections(DURABLE_SPEC, { ...DEFAULTS, 'min.insync.replicas': value }, brokerCount)).toEqual(expected);
});
