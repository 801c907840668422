import { selectTopicOwner } from '../../../../lib/consumer/topic-assignor';

const TOPICS = Array.from({ length: 600 }, (_, index) => String(index).padStart(9, '0'));
const MEMBERS = ['ingestor-1', 'ingestor-2', 'ingestor-3'];

const selectOwners = (members: string[]) => TOPICS.map((topic) => selectTopicOwner(topic, members));

test('with no members a topic has no owner', () => {
  expect(selectTopicOwner('000000314', [])).toBeUndefined();
});

test('the assignment does not depend on the order of the members', () => {
  expect(selectOwners(MEMBERS.toReversed())).toEqual(selectOwners(MEMBERS));
});

test.each(MEMBERS)('%s gets about a third of the topics', (member) => {
  const fraction = selectOwners(MEMBERS).filter((owner) => owner === member).length / TOPICS.length;
  expect(fraction).toBeCloseTo(1 / 3, 1);
});

test.each(MEMBERS)('when %s leaves or joins, only its own topics move', (member) => {
  const ownersWithoutMember = selectOwners(MEMBERS.filter((other) => other !== member));
  const previousOwners = selectOwners(MEMBERS).filter((owner, index) => owner !== ownersWithoutMember[index]);
  expect(new Set(previousOwners)).toEqual(new Set([member]));
});
