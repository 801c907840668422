/** JSON Schemas, by name, for values that are parsed from text: settings or query parameters. */
export type ScalarSchemas = Readonly<Record<string, object>>;

/** The TypeScript type of a value after it has been coerced to `Schema`. */
export type InferValue<Schema> = Schema extends { enum: readonly (infer Choice)[] }
  ? Choice
  : Schema extends { separator: string }
    ? string[]
    : Schema extends { type: 'integer' | 'number' }
      ? number
      : Schema extends { type: 'boolean' }
        ? boolean
        : string;
