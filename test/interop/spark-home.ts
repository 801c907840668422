import envPaths from 'env-paths';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fetchJars } from '../../local/jars';

const PYTHON_PACKAGES = ['pyspark==4.2.0', 'deltalake==1.8.0', 'pyarrow'];
const DELTA_ARTIFACT = 'io.delta:delta-spark_4.2_2.13:4.4.1';

/** Creates a cached Python environment with Spark, Delta Lake and deltalake. Only the first call downloads them. */
export async function prepareSpark() {
  const venvDirectory = join(envPaths('orderlakehouse', { suffix: '' }).cache, 'spark-4.2.0');
  const python = join(venvDirectory, 'bin', 'python');
  const completionMarker = join(venvDirectory, 'done');
  if (!existsSync(completionMarker)) {
    execFileSync('python3', ['-m', 'venv', venvDirectory]);
    execFileSync(python, ['-m', 'pip', 'install', '--quiet', ...PYTHON_PACKAGES], { stdio: 'inherit' });
  }
  const sparkHome = execFileSync(python, ['-c', 'import pyspark; print(pyspark.__path__[0])'], {
    encoding: 'utf8',
  }).trim();
  if (!existsSync(completionMarker)) {
    const shouldCopy = (path: string) => !path.endsWith('.jar') || /\/delta-[^/]*$/.test(path);
    cpSync(await fetchJars('delta', [DELTA_ARTIFACT]), join(sparkHome, 'jars'), {
      recursive: true,
      filter: shouldCopy,
    });
    writeFileSync(completionMarker, '');
  }
  return { python, sparkHome };
}
