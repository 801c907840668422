import type { ServerResponse } from 'node:http';
import { Problem } from '../../../../lib/http/problem';

test('a problem is sent as problem+json, with its members, its headers and its length in bytes', () => {
  const response = { writeHead: jest.fn(), end: jest.fn() };
  new Problem(503, 'No crêpes.', { mayBeStored: false }, { 'retry-after': '1' }).send(
    response as unknown as ServerResponse,
  );
  const [body] = response.end.mock.calls[0];
  expect(JSON.parse(body)).toEqual({
    title: 'Service Unavailable',
    status: 503,
    detail: 'No crêpes.',
    mayBeStored: false,
  });
  expect(response.writeHead).toHaveBeenCalledWith(503, {
    'content-type': 'application/problem+json',
    'content-length': body.length + 1,
    'retry-after': '1',
  });
});
