import { version } from '../../package.json';

export interface ApiDescription {
  readonly paths: object;
  readonly components?: object;
  readonly security?: readonly object[];
}

export const describeJsonResponse = (description: string, schema: object = { type: 'object' }): object => ({
  description,
  content: { 'application/json': { schema } },
});

export const describeProblemResponse = (description: string, properties: object = {}): object => ({
  description,
  content: {
    'application/problem+json': {
      schema: {
        type: 'object',
        required: ['title', 'status', 'detail'],
        properties: {
          title: { type: 'string' },
          status: { type: 'integer' },
          detail: { type: 'string' },
          ...properties,
        },
      },
    },
  },
});

export function createOpenApiDocument(serviceName: string, { paths, components, security }: ApiDescription): object {
  const describeGet = (summary: string, responses: object): object => ({ get: { summary, responses, security: [] } });
  return {
    openapi: '3.1.0',
    info: { title: `orderLakeHouse ${serviceName}`, version },
    paths: {
      ...paths,
      '/healthz': describeGet('Liveness check', { 200: describeJsonResponse('The process is alive.') }),
      '/readyz': describeGet('Readiness check', {
        200: describeJsonResponse('The service is ready.'),
        503: describeJsonResponse('The service is not ready. `problems` lists the reasons.'),
      }),
      '/metrics': describeGet('Prometheus metrics', {
        200: { description: 'The metrics, in the Prometheus text format.' },
      }),
    },
    components,
    security,
  };
}
