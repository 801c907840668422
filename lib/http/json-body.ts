import type { ValidateFunction } from 'ajv';
import type { IncomingMessage } from 'node:http';
import { decodeUtf8 } from '../order/accept';
import { parseExactJson } from '../order/exact-json';
import { InvalidOrderError } from '../order/validation-error';
import { getSchemaErrors } from '../order/validate';
import { readBody } from './request-body';
import { Problem } from './problem';

/**
 * Reads a JSON body with the same strict parser as an order, and validates it with a schema from `compileSchema`.
 * @throws Problem with status 400 if the body is invalid.
 */
export async function readJsonBody<Body>(
  request: IncomingMessage,
  isValid: ValidateFunction<Body>,
  maxBytes: number,
): Promise<Body> {
  try {
    const { value, validationErrors } = parseExactJson(decodeUtf8(await readBody(request, maxBytes)));
    if (isValid(value) && validationErrors.length === 0) return value;
    throw new InvalidOrderError([...validationErrors, ...getSchemaErrors(isValid)]);
  } catch (error) {
    if (!(error instanceof InvalidOrderError)) throw error;
    const [{ field, message } = { field: '', message: '' }] = error.validationErrors;
    throw new Problem(400, `Nothing was changed: ${field || 'the body'} ${message}.`, {
      errors: error.validationErrors,
    });
  }
}
