import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { listResourceNames } from './engine';
import { Project } from './project';

let project: Project;

beforeEach(() => {
  project = new Project();
});
afterEach(() => project.remove());

const listResources = async () => [
  await listResourceNames('container'),
  await listResourceNames('network'),
  await listResourceNames('volume'),
];

/** Resolves with the error of a failed deploy. Terraform wraps its messages, so whitespace is normalized. */
async function getDeployError() {
  const resources = await listResources();
  const message = await project.deploy().then(
    () => 'The deploy succeeded',
    (error) => error.message,
  );
  expect(await listResources()).toEqual(resources);
  return message.replace(/(\s|│|orderLakeHouse {2})+/g, ' ');
}

test('a deploy reports that Terraform is missing', async () => {
  project.env.TERRAFORM_BINARY_NAME = join(project.directory, 'absent/terraform');
  expect(await getDeployError()).toContain('Terraform CLI not present');
});

test('a deploy reports that no Docker engine is running', async () => {
  project.env.DOCKER_HOST = `unix://${project.directory}/absent.sock`;
  expect(await getDeployError()).toContain('No Docker engine responds');
});

test('a deploy reports a port conflict and insufficient memory, and destroy still works', async () => {
  await using server = createServer().listen(8081, '127.0.0.1');
  await once(server, 'listening');
  project.editFile('main.ts', (text) =>
    text.replace('{ hdfs, regions }', '{ hdfs, regions, producerMemoryMb: 2 ** 20 }'),
  );

  const message = await getDeployError();
  expect(message).toContain('These ports are in use: 8081 (for orderlakehouse-producer-svc-091)');
  expect(message).toMatch(/The Docker engine has \d+ MB of memory, and this deployment needs \d+ MB/);
  expect(await project.destroy()).toContain('Destroy complete');
});
