import { runDocker } from '../../local/docker';

const isProjectResource = (name: string) => /^orderlakehouse/i.test(name);

export async function listResourceNames(kind: 'container' | 'network' | 'volume') {
  const options = kind === 'container' ? ['--all', '--format={{.Names}}'] : ['--format={{.Name}}'];
  return (await runDocker(kind, 'ls', ...options)).filter(isProjectResource).sort();
}

export async function inspectContainers() {
  const inspected = JSON.parse((await runDocker('inspect', ...(await listResourceNames('container')))).join(''));
  return Object.fromEntries(inspected.map((container) => [container.Name.slice(1), container]));
}

/** Lists the names of the containers that `action` creates, replaces or removes. */
export async function listChangedContainers(action: () => Promise<unknown>) {
  const before = await inspectContainers();
  await action();
  const after = await inspectContainers();
  return Object.keys({ ...before, ...after })
    .filter((name) => before[name]?.Id !== after[name]?.Id)
    .sort();
}

export const CLIENT_CONTAINER = 'orderLakeHouseHdfsResourceManager1';

/** Runs a Hadoop Java client in `CLIENT_CONTAINER`. */
export const runHadoopClient = (mainClass: string, ...args: string[]) =>
  runDocker('exec', CLIENT_CONTAINER, '/etc/orderlakehouse/client.sh', `org.apache.hadoop.${mainClass}`, ...args);

export async function canConnect(container: string, address: string, port: number) {
  const script = `timeout 3 bash -c 'exec 3<>/dev/tcp/${address}/${port}' && echo yes || echo no`;
  return (await runDocker('exec', container, 'bash', '-c', script)).join() === 'yes';
}
