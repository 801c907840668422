import { randomUUID } from 'node:crypto';
import { allowScripts, devDependencies, engines, name, overrides } from '../package.json';

const TOOL_PACKAGES = [
  '@cdktf/provider-docker',
  '@types/node',
  'cdktf',
  'cdktf-cli',
  'constructs',
  'tsx',
  'typescript',
] as const;

const formatJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** The contents of a new project's files, by file name. */
export const createProjectFiles = (packageFile: string, mainSource: string): Record<string, string> => ({
  'main.ts': mainSource.replace("'./index'", `'${name}'`),
  'cdktf.json': formatJson({
    language: 'typescript',
    app: 'npx tsx main.ts',
    projectId: randomUUID(),
    sendCrashReports: 'false',
  }),
  'tsconfig.json': formatJson({
    compilerOptions: {
      target: 'esnext',
      module: 'nodenext',
      types: ['node'],
      strict: true,
      skipLibCheck: true,
      noEmit: true,
    },
  }),
  'package.json': formatJson({
    private: true,
    engines,
    dependencies: { [name]: `file:${packageFile}` },
    devDependencies: Object.fromEntries(TOOL_PACKAGES.map((tool) => [tool, devDependencies[tool]])),
    // npm applies overrides and allowScripts only from the root project, and cdktf-cli needs both.
    overrides,
    allowScripts,
  }),
  '.gitignore': 'node_modules/\ncdktf.out/\n.olh/\n.terraform-state/\n',
});
