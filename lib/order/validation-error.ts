export interface ValidationError {
  /** A JSON pointer. The empty string is the whole document. */
  readonly field: string;
  /** Never contains the field's value, so it is safe to log. */
  readonly message: string;
}

export class InvalidOrderError extends Error {
  constructor(readonly validationErrors: readonly ValidationError[]) {
    super(validationErrors.map(({ field, message }) => `${field || 'the order'} ${message}`).join('; '));
  }
}

export class OrderTooLargeError extends InvalidOrderError {}

export const toJsonPointer = (path: readonly (string | number)[]): string =>
  path.map((segment) => `/${String(segment).toWellFormed().replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
