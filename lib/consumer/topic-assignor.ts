import { hash } from 'node:crypto';

/**
 * Selects the member that consumes `topic`, by rendezvous hashing. Each member computes it independently, so members
 * agree even while their topic lists differ, and a member that joins or leaves moves only its own topics.
 */
export function selectTopicOwner(topic: string, members: readonly string[]): string | undefined {
  let best: { member: string; score: string } | undefined;
  for (const member of members) {
    const score = hash('sha256', `${member}/${topic}`);
    if (!best || score > best.score) best = { member, score };
  }
  return best?.member;
}
