import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';

const ALLOWED = [
  ['apps/producer/x.ts', "import '../../lib/order/accept';"],
  ['apps/producer/x.ts', "import './settings';"],
  ['apps/console/query/x.ts', "import '../regions/region-client';"],
  ['apps/ingestor/sink/x.ts', "import '../../../lib/hdfs/client';"],
  ['cli/commands/x.ts', "import '../../local/pipeline';"],
  ['cli/x.ts', "import '../topology/ports';"],
  ['cli/x.ts', "import '../lib/api/status';"],
  ['lib/intake/x.ts', "import '../order/accept';"],
  ['lib/kafka/protocol/x.ts', "import 'kafkajs/src/protocol/encoder';"],
  ['lib/hdfs/x.ts', "import 'webhdfs';"],
  ['local/x.ts', "import '../topology/kafka';"],
  ['stacks/x.ts', "import '../topology/kafka';"],
  ['topology/x.ts', "import type { IngestorSettings } from '../apps/ingestor/settings';"],
];

const FORBIDDEN = [
  ['apps/console/x.ts', "import '../ingestor/sink/hdfs-sink';", 'No app imports another'],
  ['apps/console/x.ts', "import '../../apps/ingestor/sink/hdfs-sink';", 'No app imports another'],
  ['apps/console/x.ts', "import '../../topology/ports';", 'apps/ may import only: lib'],
  ['apps/console/query/x.ts', "import '../../lake/audit';", 'No app imports another'],
  ['apps/ingestor/sink/x.ts', "import '../admin/routes';", 'only itself and lib/'],
  ['apps/producer/x.ts', "import 'kafkajs';", 'Import kafkajs only in lib/kafka'],
  ['cli/x.ts', "import '../apps/console/orders/tail';", 'cli/ may import only'],
  ['cli/x.ts', "import '../stacks/apps';", 'cli/ may import only'],
  ['cli/x.ts', "import 'webhdfs';", 'Import webhdfs only in lib/hdfs'],
  ['lib/order/x.ts', "export * from '../../apps/ingestor/sink/hdfs-sink';", 'lib/ may import only: itself'],
  [
    'lib/kafka/protocol/x.ts',
    "import type { DeploymentTarget } from '../../../topology/deployment-target';",
    'lib/ may import only: itself',
  ],
  ['lib/consumer/x.ts', "import 'kafkajs/src/protocol/error';", 'Import kafkajs only in lib/kafka'],
  ['lib/kafka/x.ts', "import 'webhdfs';", 'Import webhdfs only in lib/hdfs'],
  ['local/x.ts', "import '../lib/support/async';", 'local/ may import only: topology'],
  ['stacks/x.ts', "import '../local/jars';", 'stacks/ may import only: topology'],
  ['topology/x.ts', "import '../lib/order/paths';", 'topology/ may import only'],
  ['topology/x.ts', "import { INGESTOR_SETTINGS } from '../apps/ingestor/settings';", 'only the types'],
];

// The configuration is an ES module, which Jest can't load. Types are off, because these files don't exist.
const LINT = `
  import { ESLint } from 'eslint';
  const eslint = new ESLint({
    overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
    ruleFilter: ({ ruleId }) => ruleId.endsWith('no-restricted-imports'),
  });
  const messages = {};
  for (const [filePath, code] of JSON.parse(process.argv[1])) {
    const [result] = await eslint.lintText(code, { filePath });
    messages[filePath + code] = result.messages.map(({ message }) => message);
  }
  console.log(JSON.stringify(messages));`;

let messages: Record<string, string[]>;

beforeAll(() => {
  const args = ['--input-type=module', '--eval', LINT, JSON.stringify([...ALLOWED, ...FORBIDDEN])];
  messages = JSON.parse(execFileSync(process.execPath, args, { cwd: resolve(__dirname, '../..') }).toString());
});

test.each(ALLOWED)('%s may contain %s', (file, code) => {
  expect(messages[file + code]).toEqual([]);
});

test.each(FORBIDDEN)('%s must not contain %s', (file, code, reason) => {
  expect(messages[file + code]).toContainEqual(expect.stringContaining(reason));
});
