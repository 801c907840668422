import type { ServerSoftware } from './deployment-target';
import { HADOOP_SUPERUSER } from './hadoop-daemon';
import { HADOOP_VERSION, KAFKA_VERSION } from './versions';

/** The stack's requirements of a server image, in addition to `java` and `bash`. */
export interface ServerImage {
  readonly officialImage: string;
  /** The substitute for `officialImage` that `olh images build` builds. */
  readonly fallbackImage: string;
  readonly user: string;
  readonly uid: number;
  readonly classPath: readonly string[];
  /** Returns the class path directory for `jar` in the fallback image. */
  getJarDirectory(jar: string): string;
}

const HADOOP_SHARE_PATH = '/opt/hadoop/share/hadoop';
const HADOOP_MODULES = ['common', 'hdfs', 'yarn', 'mapreduce'];

export const SERVER_IMAGES: Readonly<Record<ServerSoftware, ServerImage>> = {
  kafka: {
    officialImage: `apache/kafka:${KAFKA_VERSION}`,
    fallbackImage: `orderlakehouse/kafka-stand-in:${KAFKA_VERSION}`,
    user: 'appuser',
    uid: 1000,
    classPath: ['/opt/kafka/libs/*'],
    getJarDirectory: () => '/opt/kafka/libs',
  },
  hadoop: {
    // The project's image on Docker Hub supports only amd64. This one also supports arm64.
    officialImage: `ghcr.io/apache/hadoop:${HADOOP_VERSION}`,
    fallbackImage: `orderlakehouse/hadoop-stand-in:${HADOOP_VERSION}`,
    user: HADOOP_SUPERUSER,
    uid: 1001,
    classPath: [
      // The official image has the daemons' web UI files here, outside any jar.
      `${HADOOP_SHARE_PATH}/hdfs`,
      ...HADOOP_MODULES.flatMap((module) => [
        `${HADOOP_SHARE_PATH}/${module}/*`,
        `${HADOOP_SHARE_PATH}/${module}/lib/*`,
      ]),
      `${HADOOP_SHARE_PATH}/yarn/timelineservice/*`,
    ],
    getJarDirectory: (jar) =>
      `${HADOOP_SHARE_PATH}/${HADOOP_MODULES.find((module) => jar.startsWith(`hadoop-${module}-`)) ?? 'common/lib'}`,
  },
};

export const DEFAULT_JAVA_IMAGE = 'eclipse-temurin:25-jre-noble';
export const DEFAULT_NODE_IMAGE = 'node:26.15.1-trixie-slim';

export const isServer = (software: string): software is ServerSoftware => software in SERVER_IMAGES;
