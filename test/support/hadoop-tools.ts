import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { TestPipeline } from './test-pipeline';

type Pipeline = Pick<TestPipeline, 'getProcess'>;

/** Runs a Java class or source file with the NameNode's class path and configuration, and returns its output. */
export async function runHadoopTool(pipeline: Pipeline, mainClass: string, ...args: string[]) {
  const { command, env } = pipeline.getProcess('namenode').spec;
  const [java, ...javaOptions] = command.slice(0, -1);
  const options = { env: { ...process.env, ...env }, maxBuffer: Infinity };
  return (await promisify(execFile)(java, [...javaOptions, mainClass, ...args], options)).stdout;
}

export const runDfsAdmin = (pipeline: Pipeline, ...args: string[]) =>
  runHadoopTool(pipeline, 'org.apache.hadoop.hdfs.tools.DFSAdmin', ...args);
