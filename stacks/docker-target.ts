import type { AppName, DeploymentTarget, Host } from '../topology/deployment-target';
import { SERVER_IMAGES } from '../topology/images';
import { getAppAlias } from '../topology/names';
import { APP_PORTS } from '../topology/ports';

/** Deploys each host as a container with its own host name and network namespace. */
export const DOCKER_TARGET: DeploymentTarget = {
  kind: 'docker',
  javaExecutable: 'java',
  nodeExecutable: 'node',
  createHost(name): Host {
    // Hadoop compares host names case-sensitively, and DNS returns them in lower case.
    const address = name.toLowerCase();
    return {
      name,
      address,
      bindAddress: '0.0.0.0',
      configDirectory: '/etc/orderlakehouse',
      resolveDataDirectory: (containerPath) => containerPath,
      createEndpoint: (port, publishedPort) => ({ address, port, publishedPort }),
    };
  },
  getClassPath: (software) => SERVER_IMAGES[software].classPath.join(':'),
  getAppScriptPath: () => '/app/main.js',
  getProcessLocator: (_id, host) => ({ container: host.name }),
};

/** Returns a URL whose host name resolves to every container of an app, in every region. */
export const getAppAliasUrl = (app: AppName): string => `http://${getAppAlias(app)}:${APP_PORTS[app]}`;
