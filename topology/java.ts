import { formatJavaProperties } from './config-files';
import type { DeploymentTarget, Host, ServerSoftware } from './deployment-target';

const SECURITY_FILE = 'java.security';

/**
 * The files that `java` needs in the host's `configDirectory`. A replaced container has a new address, so DNS responses
 * are cached briefly. The JDK's own java.security would override the equivalent system properties.
 */
export const JAVA_FILES = {
  [SECURITY_FILE]: formatJavaProperties({ 'networkaddress.cache.ttl': 1, 'networkaddress.cache.negative.ttl': 0 }),
};

/** Builds a `java` command line up to, but not including, the main class. */
export function buildJavaCommand(
  target: DeploymentTarget,
  host: Host,
  software: ServerSoftware,
  heapMb: number,
): string[] {
  return [
    target.javaExecutable,
    `-Xmx${heapMb}m`,
    // In heaps this small, the serial collector uses the least memory and CPU.
    '-XX:+UseSerialGC',
    '-XX:+ExitOnOutOfMemoryError',
    '-Djava.net.preferIPv4Stack=true',
    `-Djava.security.properties=${host.configDirectory}/${SECURITY_FILE}`,
    // Java 25 warns about Hadoop's and Kafka's use of native access and Unsafe. Both options are also valid on
    // Java 17 and 21, which the official images have.
    '--enable-native-access=ALL-UNNAMED',
    '-Dsun.misc.unsafe.memory.access=allow',
    // Servers format numbers into file names and addresses, which other locales' digits would break.
    '-Duser.language=en',
    '-Duser.country=US',
    '-cp',
    `${host.configDirectory}:${target.getClassPath(software)}`,
  ];
}
