import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { MIN_JAVA_VERSION } from '../topology/versions';
import { SetupError } from './setup-error';

/** Returns the `java` executable in `JAVA_HOME`, or else on the `PATH`. Throws if it is missing or too old. */
export function findJava(): string {
  const javaHome = process.env.JAVA_HOME;
  const java = javaHome ? join(javaHome, 'bin', 'java') : 'java';
  const installHint =
    `Kafka and HDFS need a JDK ${MIN_JAVA_VERSION} or later. Install one (apt install openjdk-${MIN_JAVA_VERSION}-jdk-headless, or ` +
    `brew install openjdk@${MIN_JAVA_VERSION}), then put its java on the PATH or set JAVA_HOME to its directory.`;

  const { error, stderr } = spawnSync(java, ['-version'], { encoding: 'utf8' });
  const version = error ? undefined : /version "(?:1\.)?(\d+)/.exec(stderr)?.[1];
  if (version === undefined) {
    throw new SetupError(
      `Java was not found ${javaHome ? `in JAVA_HOME (${javaHome})` : 'on the PATH'}. ${installHint}`,
    );
  }
  if (Number(version) < MIN_JAVA_VERSION) throw new SetupError(`${java} is Java ${version}. ${installHint}`);
  return java;
}
