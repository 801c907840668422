import { Field, Reader, Root, Type } from 'protobufjs/light';

// Hadoop publishes no .proto files, so each message declares the fields that this client uses. Its TypeScript type is
// inferred from that declaration.

const root = new Root();

interface ScalarValues {
  readonly bool: boolean;
  readonly string: string;
  readonly bytes: Uint8Array;
  readonly enum: number;
  readonly sint32: number;
  readonly uint32: number;
  readonly sfixed32: number;
  readonly sint64: number;
  readonly uint64: number;
  readonly sfixed64: number;
}

type FieldType = keyof ScalarValues | { readonly typeName: string };
/** Hadoop's `required` fields have no label here. `optional` marks a message field that a server may omit. */
type FieldDeclaration = readonly [id: number, type: FieldType, label?: 'repeated' | 'optional'];

type TypeValue<T> = T extends keyof ScalarValues ? ScalarValues[T] : MessageValue<T>;
type FieldValue<Declaration extends FieldDeclaration> = Declaration[2] extends 'repeated'
  ? readonly TypeValue<Declaration[1]>[]
  : TypeValue<Declaration[1]> | (Declaration[2] extends 'optional' ? null : never);

export type MessageValue<M> = M extends Message<infer Value> ? Value : never;

export interface Message<Value> {
  readonly typeName: string;
  /** Encodes `value` with a varint length prefix. */
  encodeDelimited(value: Value): Uint8Array;
  encode(value: Value): Uint8Array;
  /** Decodes a length-prefixed message, and advances `reader` past it. */
  decodeDelimited(reader: Reader): Value;
  decode(bytes: Uint8Array): Value;
}

export function defineMessage<const Fields extends Record<string, FieldDeclaration>>(
  fields: Fields,
): Message<{ readonly [Name in keyof Fields]: FieldValue<Fields[Name]> }> {
  type Value = { readonly [Name in keyof Fields]: FieldValue<Fields[Name]> };
  const type = new Type(`Message${root.nestedArray.length}`);
  for (const [name, [id, fieldType, label]] of Object.entries(fields)) {
    type.add(new Field(name, id, getTypeName(fieldType), label));
  }
  root.add(type);

  // Lengths, block ids and generation stamps are far below 2^53.
  const toValue = (message: ReturnType<Type['decode']>): Value =>
    type.toObject(message, { longs: Number, defaults: true, arrays: true }) as Value;
  return {
    typeName: type.name,
    encodeDelimited: (value) => type.encodeDelimited(value).finish(),
    encode: (value) => type.encode(value).finish(),
    decodeDelimited: (reader) => toValue(type.decodeDelimited(reader)),
    decode: (bytes) => toValue(type.decode(bytes)),
  };
}

export const createMessageReader = (bytes: Buffer): Reader => Reader.create(bytes);

function getTypeName(fieldType: FieldType): string {
  if (typeof fieldType !== 'string') return fieldType.typeName;
  return fieldType === 'enum' ? 'int32' : fieldType;
}
