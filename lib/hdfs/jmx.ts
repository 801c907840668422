import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { getErrorMessage } from '../support/errors';
import { HdfsError } from './errors';

export const HTTP_TIMEOUT_MS = 5000;
const BEAN_NAME_PREFIX = 'Hadoop:service=NameNode';

async function queryBeans<Bean>(nameNodeUrl: string, query: string): Promise<Bean> {
  const url = new URL(`/jmx?${query}`, nameNodeUrl);
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(url, { signal: AbortSignal.timeout(HTTP_TIMEOUT_MS) }, resolve).on('error', reject);
    });
    const body = await text(response);
    const [bean] = response.statusCode === 200 ? (JSON.parse(body) as { beans: Bean[] }).beans : [];
    if (!bean) throw new Error(`the NameNode has no metrics for ${query} yet`);
    return bean;
  } catch (error) {
    const isTimeout = error instanceof Error && error.name === 'AbortError';
    throw new HdfsError(`HDFS at ${url.host}: ${isTimeout ? 'request timed out' : getErrorMessage(error)}`);
  }
}

export const readBean = <Bean>(nameNodeUrl: string, name: string): Promise<Bean> =>
  queryBeans(nameNodeUrl, `qry=${BEAN_NAME_PREFIX},name=${name}`);

/** Reads a single attribute, because some of a bean's other attributes are expensive to compute. */
export async function readAttribute(nameNodeUrl: string, beanName: string, attribute: string): Promise<string> {
  const bean = await queryBeans<Record<string, unknown>>(
    nameNodeUrl,
    `get=${BEAN_NAME_PREFIX},name=${beanName}::${attribute}`,
  );
  return String(bean[attribute]);
}
