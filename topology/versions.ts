export const KAFKA_VERSION = '4.4.0';
export const HADOOP_VERSION = '3.5.0';
export const MIN_JAVA_VERSION = 25;
/** The first version with `zlib.crc32c`. It must match `engines` in package.json. */
export const MIN_NODE_VERSION = '26.14.0';

const listHadoopArtifacts = (...modules: string[]): string[] =>
  modules.map((module) => `org.apache.hadoop:hadoop-${module}:${HADOOP_VERSION}`);

const HDFS_ARTIFACTS = [
  ...listHadoopArtifacts('hdfs', 'common', 'hdfs-client'),
  // No daemon starts without a webapps/ directory on its class path, and only this jar has one.
  `org.apache.hadoop:hadoop-hdfs:${HADOOP_VERSION}:tests`,
];

/** Maven coordinates, `group:artifact:version[:classifier]`, for each class path. */
export const MAVEN_ARTIFACTS = {
  kafka: [`org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`, 'org.apache.logging.log4j:log4j-slf4j-impl:2.25.5'],
  hdfs: HDFS_ARTIFACTS,
  hadoop: [
    ...HDFS_ARTIFACTS,
    ...listHadoopArtifacts('yarn-server-resourcemanager', 'yarn-server-nodemanager', 'yarn-server-timelineservice'),
    ...listHadoopArtifacts(
      'mapreduce-client-jobclient',
      'mapreduce-client-app',
      'mapreduce-client-shuffle',
      'mapreduce-client-hs',
    ),
  ],
} as const;
