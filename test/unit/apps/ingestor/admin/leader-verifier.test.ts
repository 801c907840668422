import { LeaderVerifier } from '../../../../../apps/ingestor/admin/leader-verifier';

const LEADER_NOT_AVAILABLE = 5;
const PARTITION = { topic: '000000001', topicId: 'a', partition: 0 };

test('a leader is verified once for each epoch after the first, and again if it had not caught up', async () => {
  const leaderEpochs = [0];
  let errorCode = 0;
  const send = jest.fn(async () => ({
    responses: [{ topic: PARTITION.topic, partitions: [{ partition: 0, errorCode, offset: '7' }] }],
  }));
  const verifier = new LeaderVerifier({
    topics: new Map([[PARTITION.topic, { leaderEpochs }]]),
    getLeader: () => 'broker:9092',
    getConnection: () => ({ send }),
  } as never);

  await verifier.assertLeadersCaughtUp([PARTITION]);
  expect(send).toHaveBeenCalledTimes(0);

  leaderEpochs[0] = 1;
  errorCode = LEADER_NOT_AVAILABLE;
  await expect(verifier.assertLeadersCaughtUp([PARTITION])).rejects.toThrow('LEADER_NOT_AVAILABLE');

  errorCode = 0;
  await verifier.assertLeadersCaughtUp([PARTITION]);
  await verifier.assertLeadersCaughtUp([PARTITION]);
  expect(send).toHaveBeenCalledTimes(2);
});
