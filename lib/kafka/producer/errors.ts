import { BrokerError, classifyProduceError } from '../errors';

/** A send that Kafka did not acknowledge. Unless it is a `RecordRejectedError`, a retry may succeed. */
export class SendError extends Error {
  constructor(
    message: string,
    readonly mayBeStored: boolean,
  ) {
    super(message);
  }
}

/** A permanent failure: Kafka will reject the record until its topic's settings change. */
export class RecordRejectedError extends SendError {
  readonly isTooLarge: boolean;

  /** @param mayBeStored Whether other records of the same call may have been written. */
  constructor(topic: string, errorCode: number, mayBeStored: boolean) {
    const isTooLarge = classifyProduceError(errorCode) === 'too large';
    const cause = isTooLarge ? "it is larger than the topic's max.message.bytes" : new BrokerError(errorCode).message;
    super(`Topic ${topic} rejected a record: ${cause}`, mayBeStored);
    this.isTooLarge = isTooLarge;
  }
}
