import { parsePublishedPorts } from '../../../stacks/preflight';
import { getAppHostName, getHdfsHostName, getIngestorHostName, isContainerName } from '../../../topology/names';

test('ranges are expanded, and ports that are unpublished, UDP or IPv6 are ignored', () => {
  const listing = [
    'web 0.0.0.0:8080->80/tcp, :::8080->80/tcp, 443/tcp',
    'idle ',
    'range 127.0.0.2:9091-9092->9091-9092/tcp, 127.0.0.1:53->53/udp',
  ];
  expect(parsePublishedPorts(listing.join('\n'))).toEqual([
    { containerName: 'web', host: '0.0.0.0', port: 8080 },
    { containerName: 'range', host: '127.0.0.2', port: 9091 },
    { containerName: 'range', host: '127.0.0.2', port: 9092 },
  ]);
});

test.each([
  [getAppHostName('console'), true],
  [getIngestorHostName('044', 2), true],
  [getHdfsHostName('NameNode', 1), true],
  ['orderlakehouse-grafana-1', false],
])("%s is one of the platform's containers: %s", (name, expected) => {
  expect(isContainerName(name)).toBe(expected);
});
