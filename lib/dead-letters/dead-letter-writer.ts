import type { DeadLetterIndex } from './dead-letter-index';
import { KafkaProducer } from '../kafka/producer/producer';
import { coalesceCalls } from '../support/async';
import { type DeadLetter, toDeadLetterRecord } from '../topics/dead-letters';

/**
 * Writes one dead letter per record, even if the record is redelivered: each flush first updates the index, and skips
 * the records that it contains.
 */
export class DeadLetterWriter {
  private readonly producer: KafkaProducer;
  private pending: DeadLetter[] = [];

  private readonly flush = coalesceCalls(async (): Promise<void> => {
    const deadLetters = this.pending;
    this.pending = [];
    await this.index.catchUp();
    const byOrigin = new Map(deadLetters.map((deadLetter) => [JSON.stringify(deadLetter.origin), deadLetter]));
    const unwritten = [...byOrigin.values()].filter(({ consumer, origin }) => !this.index.has(consumer, origin));
    await this.producer.send(unwritten.map(toDeadLetterRecord));
    for (const deadLetter of unwritten) this.onWritten(deadLetter);
  });

  constructor(
    private readonly index: DeadLetterIndex,
    private readonly onWritten: (deadLetter: DeadLetter) => void,
  ) {
    this.producer = new KafkaProducer(index.cluster);
  }

  write(deadLetter: DeadLetter): Promise<void> {
    this.pending.push(deadLetter);
    return this.flush();
  }
}
