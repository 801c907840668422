import { URL } from 'node:url';
import js from '@eslint/js';
import { readdirSync } from 'node:fs';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const LAYERS = ['apps', 'cli', 'lib', 'local', 'stacks', 'topology', 'web'];
const MAY_IMPORT = {
  apps: ['lib'],
  cli: ['local', 'topology', 'lib'],
  lib: [],
  local: ['topology'],
  stacks: ['topology'],
  topology: [],
  web: ['lib'],
};
const APPS = readdirSync(new URL('apps', import.meta.url));
const ADAPTERS = { kafkajs: 'lib/kafka', webhdfs: 'lib/hdfs', protobufjs: 'lib/hdfs' };

function createImportRules(directory, extraPatterns = []) {
  const [layer] = directory.split('/');
  const forbidden = LAYERS.filter((other) => other !== layer && !MAY_IMPORT[layer].includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${forbidden.join('|')})/${layer === 'topology' ? '(?!.*settings$)' : ''}`,
      message: `${layer}/ may import only: ${MAY_IMPORT[layer].join(', ') || 'itself'}.`,
    },
    ...Object.entries(ADAPTERS)
      .filter(([, adapter]) => adapter !== directory)
      .map(([library, adapter]) => ({ regex: `^${library}(/|$)`, message: `Import ${library} only in ${adapter}.` })),
    ...extraPatterns,
  ];
  return {
    files: [`${directory}/**/*.{ts,tsx}`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  { ignores: ['dist', '.olh', 'coverage', 'cdktf.out'] },
  js.configs.recommended,
  { files: ['**/*.{mjs,cjs}'], languageOptions: { globals: { process: 'readonly', console: 'readonly' } } },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: ['test/**', 'bench/**'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, argsIgnorePattern: '^_', ignoreUsingDeclarations: true },
      ],
    },
  },
  { files: ['test/**/*.ts', 'bench/**/*.ts'], extends: [tseslint.configs.recommended] },
  ...LAYERS.map((layer) => createImportRules(layer)),
  ...Object.values(ADAPTERS).map((adapter) => createImportRules(adapter)),
  createImportRules('apps', [
    { regex: `^(\\.\\./)+(apps|${APPS.join('|')})/`, message: 'No app imports another: share code in lib/.' },
  ]),
  createImportRules('apps/ingestor/sink', [
    { regex: '^\\.\\./(?!\\.\\./\\.\\./lib/)', message: "The ingestor's sink/ may import only itself and lib/." },
  ]),
  createImportRules('topology', [
    { regex: 'settings$', allowTypeImports: true, message: "topology/ takes only the types of an app's settings." },
  ]),
);
