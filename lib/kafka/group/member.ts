import { AssignerProtocol } from 'kafkajs';
import { randomBytes } from 'node:crypto';
import { ErrorCode, hasBrokerErrorCode, throwIfFailed } from '../errors';
import type { GroupCoordinator, MemberIdentity } from './coordinator';
import { createKafkajsRequest } from '../protocol/kafkajs-request';

const SESSION_TIMEOUT_MS = 10_000;
const REBALANCE_TIMEOUT_MS = 12_000;
/** The coordinator may delay a JoinGroup or SyncGroup response until the rebalance ends. */
const JOIN_TIMEOUT_MS = REBALANCE_TIMEOUT_MS + 3000;
const EMPTY_BUFFER = Buffer.alloc(0);

/** The group's membership between two rebalances. */
export interface Generation extends MemberIdentity {
  /** This member's instance id. */
  readonly instanceId: string;

  readonly memberInstanceIds: readonly string[];
}

interface JoinGroupResponse {
  errorCode: number;
  generationId: number;
  memberId: string;
  members: { memberId: string; groupInstanceId: string | null }[];
}

/** Whether the error means that the member must join again. */
export const isRejoinRequired = (error: unknown): boolean =>
  hasBrokerErrorCode(
    error,
    ErrorCode.REBALANCE_IN_PROGRESS,
    ErrorCode.ILLEGAL_GENERATION,
    ErrorCode.UNKNOWN_MEMBER_ID,
    ErrorCode.FENCED_INSTANCE_ID,
  );

/**
 * A static member of a consumer group: after a restart with the same instance id, it rejoins without a rebalance.
 * The group agrees only on its member list and not on partition assignments, so a new topic needs no rebalance.
 */
export class GroupMember {
  private memberId = '';

  constructor(
    private readonly coordinator: GroupCoordinator,
    private instanceId: string,
  ) {}

  async join(): Promise<Generation> {
    const metadata = AssignerProtocol.MemberMetadata.encode({ version: 0, topics: [], userData: EMPTY_BUFFER });
    const joinResponse = await this.sendRequest<JoinGroupResponse>('JoinGroup', 5, {
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      protocolType: 'consumer',
      groupProtocols: [{ name: 'orderlakehouse-members', metadata }],
    });
    this.memberId = joinResponse.memberId;

    // Only the group leader receives the member list. It distributes the list as each member's assignment.
    const userData = Buffer.from(JSON.stringify(joinResponse.members.map((member) => member.groupInstanceId)));
    const memberAssignment = AssignerProtocol.MemberAssignment.encode({ version: 0, assignment: {}, userData });
    const syncResponse = await this.sendRequest<{ errorCode: number; memberAssignment: Buffer }>('SyncGroup', 3, {
      generationId: joinResponse.generationId,
      groupAssignment: joinResponse.members.map(({ memberId }) => ({ memberId, memberAssignment })),
    });
    const membersJson = AssignerProtocol.MemberAssignment.decode(syncResponse.memberAssignment)?.userData.toString();
    return {
      memberId: joinResponse.memberId,
      groupGenerationId: joinResponse.generationId,
      instanceId: this.instanceId,
      memberInstanceIds: JSON.parse(membersJson ?? '[]') as string[],
    };
  }

  async sendHeartbeat({ groupGenerationId }: Generation): Promise<void> {
    await this.sendRequest('Heartbeat', 3, { groupGenerationId });
  }

  async leave(): Promise<void> {
    if (this.memberId !== '') await this.sendRequest('LeaveGroup', 3, {});
  }

  private async sendRequest<Response extends { errorCode: number }>(
    apiName: string,
    apiVersion: number,
    args: object,
  ): Promise<Response> {
    const identity = { groupId: this.coordinator.groupId, memberId: this.memberId, groupInstanceId: this.instanceId };
    const timeoutMs = apiName === 'JoinGroup' || apiName === 'SyncGroup' ? JOIN_TIMEOUT_MS : undefined;
    const response = await this.coordinator.sendRequest(
      'group',
      createKafkajsRequest<Response>(apiName, apiVersion, { ...identity, ...args }),
      timeoutMs,
    );

    if (response.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) this.memberId = '';
    if (response.errorCode === ErrorCode.FENCED_INSTANCE_ID) {
      // Another process uses this instance id. Reusing it would make the two fence each other indefinitely.
      this.memberId = '';
      this.instanceId = `${this.instanceId.replace(/\.\w+$/, '')}.${randomBytes(4).toString('hex')}`;
    }
    throwIfFailed(response);
    return response;
  }
}
