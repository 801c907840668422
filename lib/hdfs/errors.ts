export class HdfsError extends Error {
  /** @param exception The Java exception's simple name. If it is undefined, the operation's outcome is unknown. */
  constructor(
    message: string,
    readonly exception?: string,
  ) {
    super(message);
  }
}

/** Whether `error` is an HdfsError caused by a Java exception with one of `names`. */
export const isException = (error: unknown, ...names: string[]): boolean =>
  error instanceof HdfsError && names.includes(error.exception ?? '');

/** Resolves with `undefined` if `request` fails with a FileNotFoundException. */
export async function ignoreFileNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isException(error, 'FileNotFoundException')) return undefined;
    throw error;
  }
}
