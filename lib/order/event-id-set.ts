/** A slot holds one UUID as four 32-bit words. */
const WORDS_PER_SLOT = 4;
const MAX_LOAD_FACTOR = 0.85;
const GROWTH_FACTOR = 1.5;
const INITIAL_CAPACITY = 12;
const NOT_FOUND = -1;

/** The value of each hexadecimal digit, indexed by its ASCII code. */
const HEX_DIGIT_VALUES = new Uint8Array(256);
for (const char of '0123456789abcdefABCDEF') HEX_DIGIT_VALUES[char.charCodeAt(0)] = parseInt(char, 16);

const allocateSlots = (capacity: number): Int32Array =>
  new Int32Array((Math.ceil(capacity / MAX_LOAD_FACTOR) + 1) * WORDS_PER_SLOT);

const parseHexDigit = (bytes: Uint8Array, offset: number): number =>
  HEX_DIGIT_VALUES[bytes[offset] as number] as number;

const parseHexUint16 = (bytes: Uint8Array, offset: number): number =>
  (parseHexDigit(bytes, offset) << 12) |
  (parseHexDigit(bytes, offset + 1) << 8) |
  (parseHexDigit(bytes, offset + 2) << 4) |
  parseHexDigit(bytes, offset + 3);

/**
 * An exact set of eventIds that uses about 24 bytes per id, where a `Set` of strings uses 76. Its methods parse the id
 * at `offset` in `bytes`, without creating a string.
 *
 * It is a hash table with linear probing. A slot is empty if its second word is 0, which is impossible for an eventId
 * because that word contains the UUID's version digit.
 */
export class EventIdSet {
  size = 0;
  private slots: Int32Array;

  /** @param capacity The number of ids that can be added before the table is rehashed, which changes their slots. */
  constructor(private capacity = INITIAL_CAPACITY) {
    this.slots = allocateSlots(capacity);
  }

  get slotCount(): number {
    return this.slots.length / WORDS_PER_SLOT;
  }

  get byteLength(): number {
    return this.slots.byteLength;
  }

  /** Returns the index of the id's slot, which is below `slotCount`, or -1 if the id is not in the set. */
  findSlot(bytes: Uint8Array, offset: number): number {
    return this.probeId(bytes, offset, false);
  }

  /** Returns whether the id was new. */
  add(bytes: Uint8Array, offset: number): boolean {
    return this.probeId(bytes, offset, true) === NOT_FOUND;
  }

  delete(bytes: Uint8Array, offset: number): void {
    const { slots } = this;
    const slot = this.findSlot(bytes, offset);
    if (slot === NOT_FOUND) return;
    // An empty slot would end the probe sequence of later ids in the same cluster, so they are removed and reinserted.
    const removedWords: number[] = [];
    for (let index = slot * WORDS_PER_SLOT; slots[index + 1] !== 0; index = (index + WORDS_PER_SLOT) % slots.length) {
      removedWords.push(...slots.subarray(index, index + WORDS_PER_SLOT));
      slots.fill(0, index, index + WORDS_PER_SLOT);
      this.size--;
    }
    this.insertSlots(Int32Array.from(removedWords.slice(WORDS_PER_SLOT)));
  }

  /** Grows the table, if necessary, so that it can hold `minCapacity` ids in total. */
  reserve(minCapacity: number): void {
    if (minCapacity <= this.capacity) return;
    const previousSlots = this.slots;
    this.capacity = Math.max(Math.ceil(this.capacity * GROWTH_FACTOR), minCapacity);
    this.slots = allocateSlots(this.capacity);
    this.size = 0;
    this.insertSlots(previousSlots);
  }

  private probeId(bytes: Uint8Array, offset: number, shouldInsert: boolean): number {
    if (shouldInsert && this.size >= this.capacity) this.reserve(this.size + 1);
    // A UUID has groups of 8, 4, 4, 4 and 12 digits, separated by hyphens.
    const word0 = (parseHexUint16(bytes, offset) << 16) | parseHexUint16(bytes, offset + 4);
    const word1 = (parseHexUint16(bytes, offset + 9) << 16) | parseHexUint16(bytes, offset + 14);
    const word2 = (parseHexUint16(bytes, offset + 19) << 16) | parseHexUint16(bytes, offset + 24);
    const word3 = (parseHexUint16(bytes, offset + 28) << 16) | parseHexUint16(bytes, offset + 32);
    return this.probeWords(word0, word1, word2, word3, shouldInsert);
  }

  /** Returns the slot of an id that was already in the set. Otherwise returns `NOT_FOUND`, even on insertion. */
  private probeWords(word0: number, word1: number, word2: number, word3: number, shouldInsert: boolean): number {
    const { slots } = this;
    const hash = (Math.imul(word0 ^ word2, 0x9e3779b1) ^ word1 ^ word3) >>> 0;
    let index = (hash % (slots.length / WORDS_PER_SLOT)) * WORDS_PER_SLOT;
    while (slots[index + 1] !== 0) {
      if (
        slots[index] === word0 &&
        slots[index + 1] === word1 &&
        slots[index + 2] === word2 &&
        slots[index + 3] === word3
      ) {
        return index / WORDS_PER_SLOT;
      }
      index += WORDS_PER_SLOT;
      if (index === slots.length) index = 0;
    }
    if (shouldInsert) {
      slots[index] = word0;
      slots[index + 1] = word1;
      slots[index + 2] = word2;
      slots[index + 3] = word3;
      this.size++;
    }
    return NOT_FOUND;
  }

  private insertSlots(source: Int32Array): void {
    for (let index = 0; index < source.length; index += WORDS_PER_SLOT) {
      const word1 = source[index + 1] ?? 0;
      if (word1 !== 0) this.probeWords(source[index] ?? 0, word1, source[index + 2] ?? 0, source[index + 3] ?? 0, true);
    }
  }
}
