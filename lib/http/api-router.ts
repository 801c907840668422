import { Ajv } from 'ajv';
import { type Request, type Response, Router } from 'express';
import { createHostCheck } from './origin-checks';
import { type ApiDescription, describeProblemResponse } from './openapi';
import { Problem, sendJson } from './problem';
import type { ScalarSchemas, InferValue } from './scalar-schema';

const ajv = new Ajv({ allErrors: true, coerceTypes: true, useDefaults: true });

/** A parameter can be undefined only if it is optional and has no default. */
type MissingValue<Schema, IsRequired> = IsRequired extends true
  ? never
  : Schema extends { default: unknown }
    ? never
    : undefined;

type ParsedQuery<Schemas extends ScalarSchemas, RequiredName extends keyof Schemas> = {
  [Name in keyof Schemas]:
    InferValue<Schemas[Name]> | MissingValue<Schemas[Name], Name extends RequiredName ? true : false>;
};

export interface ApiEndpoint<Schemas extends ScalarSchemas, RequiredName extends keyof Schemas> {
  readonly method?: 'get' | 'post';
  readonly path: string;
  readonly summary: string;
  /** Describes the body of a 200 response in the OpenAPI document. */
  readonly responseDescription: string;
  readonly parameters?: Schemas;
  readonly required?: readonly RequiredName[];
}

/** An API whose parameters are in the query string. One declaration routes, validates and documents an endpoint. */
export class ApiRouter implements ApiDescription {
  readonly router = Router();
  readonly paths: Record<string, object> = {};

  constructor(allowedHosts: readonly string[]) {
    this.router.use('/api', createHostCheck(allowedHosts));
  }

  /** @param handleRequest Returns the JSON body of the response, or undefined if it has written the response itself. */
  addEndpoint<const Schemas extends ScalarSchemas, RequiredName extends keyof Schemas & string = never>(
    endpoint: ApiEndpoint<Schemas, RequiredName>,
    handleRequest: (
      query: ParsedQuery<Schemas, RequiredName>,
      response: Response,
      request: Request,
    ) => Promise<unknown>,
  ): void {
    const { method = 'get', path, summary, responseDescription, parameters = {} } = endpoint;
    const required: readonly string[] = endpoint.required ?? [];
    const isValidQuery = ajv.compile({ type: 'object', properties: parameters, required, additionalProperties: false });

    this.router[method](path, async (request, response) => {
      const query: unknown = { ...request.query };
      if (!isValidQuery(query)) {
        const parameterNames = Object.keys(parameters).join(', ') || 'none';
        throw new Problem(
          400,
          `${ajv.errorsText(isValidQuery.errors, { dataVar: 'query' })}. Parameters: ${parameterNames}.`,
        );
      }
      const result = await handleRequest(query as ParsedQuery<Schemas, RequiredName>, response, request);
      if (result !== undefined) sendJson(response, 200, result);
    });

    this.paths[path] = {
      ...this.paths[path],
      [method]: {
        summary,
        parameters: Object.entries(parameters).map(([name, schema]) => ({
          name,
          in: 'query',
          required: required.includes(name),
          schema,
        })),
        responses: {
          200: { description: responseDescription },
          default: describeProblemResponse('`detail` describes the error.'),
        },
      },
    };
  }
}
