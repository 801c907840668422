import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { dependencies } from '../package.json';

// DuckDB's binding is the only native code that the apps load, so it can't be bundled.

const APPS_WITH_DUCKDB = ['lake', 'console', 'order-status'];

export const DUCKDB_VERSION = dependencies['@duckdb/node-api'];

export const usesDuckDb = (app: string): boolean => APPS_WITH_DUCKDB.includes(app);

/**
 * Finds the Linux binding that npm has installed on this machine. If there is none, or if the engine has another
 * architecture, the image build installs the binding from npm.
 */
export function findInstalledBinding(): { readonly name: string; readonly directory: string } | undefined {
  const name = `@duckdb/node-bindings-linux-${process.arch}`;
  try {
    return { name, directory: dirname(createRequire(__filename).resolve(`${name}/package.json`)) };
  } catch {
    return undefined;
  }
}
