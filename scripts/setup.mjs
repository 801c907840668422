// Installs and builds, so that `npm start` and `npm test` work in a fresh clone. It is plain JavaScript, because it runs before tsx is installed.
import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';

const minNodeVersion = JSON.parse(readFileSync('package.json', 'utf8')).engines.node.replace('>=', '');
if (process.versions.node.localeCompare(minNodeVersion, 'en', { numeric: true }) < 0) {
  console.error(`Node ${minNodeVersion} or later is required; found ${process.versions.node} at ${process.execPath}.`);
  process.exit(1);
}

const getModificationTime = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isInstalled = getModificationTime('node_modules/.package-lock.json') >= getModificationTime('package-lock.json');

if (!isInstalled && process.argv.includes('--no-install')) {
  console.error('node_modules is older than package-lock.json. Run npm ci.');
  process.exit(1);
}

// `npm ci` also builds, through the `prepare` script.
const args = isInstalled ? ['run', '--silent', 'build'] : ['ci', '--include=dev', '--no-audit', '--no-fund'];
process.exitCode = spawnSync('npm', args, { stdio: 'inherit' }).status ?? 1;
