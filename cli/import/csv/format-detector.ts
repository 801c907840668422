import { DATE_ORDERS, type DateOrder, DECIMAL_MARKS, type DecimalMark, type ParseOptions } from '../entry';
import type { CsvDialect } from './rows';

/** A single value could be a typing error. */
const MIN_VOTES = 2;

const DECIMAL_MARK_NAMES = { '.': 'point', ',': 'comma' } as const;
const REJECTS_TITLE_PATTERN = /^"?Rejected orders - dates: (\w+) - decimals: (\w+)/;

type CsvFormat = Pick<ParseOptions, 'dateOrder' | 'decimalMark'>;

/** Counts the cells that imply each value of a format option. A value is detected only if the vote is unanimous. */
class VoteCounter<Value> {
  private readonly voteCounts = new Map<Value, number>();

  addVote(value: Value | undefined): void {
    if (value !== undefined) this.voteCounts.set(value, (this.voteCounts.get(value) ?? 0) + 1);
  }

  /** @param defaultValue Returned unless some vote contradicts it. */
  getDetectedValue(defaultValue?: Value): Value | undefined {
    const [firstEntry, conflictingEntry] = this.voteCounts;
    if (!firstEntry) return defaultValue;
    if (conflictingEntry) return undefined;
    const [value, voteCount] = firstEntry;
    return voteCount >= MIN_VOTES || value === defaultValue ? value : undefined;
  }
}

/**
 * Detects a CSV file's date order and decimal mark. The rejected rows alone could imply a different format, so the
 * title row of a rejects file records the original format, which replaces detection when that file is imported.
 */
export class FormatDetector {
  readonly dateOrderVotes = new VoteCounter<DateOrder>();
  readonly decimalMarkVotes = new VoteCounter<DecimalMark>();
  private readonly declaredFormat: CsvFormat | undefined;

  constructor(
    head: string,
    private readonly dialect: CsvDialect,
    private readonly userOptions: ParseOptions,
  ) {
    this.declaredFormat = parseRejectsTitle(head);
  }

  /** The user's options, with the file's format as the default for those that are unset. */
  get parseOptions(): ParseOptions {
    const { userOptions } = this;
    const format = this.declaredFormat ?? {
      dateOrder: this.dateOrderVotes.getDetectedValue(),
      decimalMark: this.decimalMarkVotes.getDetectedValue(this.dialect.delimiter === ',' ? '.' : undefined),
    };
    return {
      ...userOptions,
      dateOrder: userOptions.dateOrder ?? format.dateOrder,
      decimalMark: userOptions.decimalMark ?? format.decimalMark,
    };
  }

  get rejectsTitle(): string {
    const { dateOrder = 'unknown', decimalMark } = this.parseOptions;
    const decimalMarkName = decimalMark ? DECIMAL_MARK_NAMES[decimalMark] : 'unknown';
    return `Rejected orders - dates: ${dateOrder} - decimals: ${decimalMarkName}`;
  }
}

function parseRejectsTitle(head: string): CsvFormat | undefined {
  const match = REJECTS_TITLE_PATTERN.exec(head);
  if (!match) return undefined;
  const [, dateOrderName, decimalMarkName] = match;
  return {
    dateOrder: DATE_ORDERS.find((dateOrder) => dateOrder === dateOrderName),
    decimalMark: DECIMAL_MARKS.find((mark) => DECIMAL_MARK_NAMES[mark] === decimalMarkName),
  };
}
