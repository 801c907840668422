const common = {
  transform: { '\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  // Jest runs as CommonJS, so packages that ship only ES modules are transformed like our own code.
  transformIgnorePatterns: [
    '/node_modules/(?!(commander|env-paths|fast-check|is-safe-filename|jose|kysely|p-limit|pure-rand|yocto-queue)/)',
  ],
};

export default {
  testTimeout: 180_000,
  projects: [
    { ...common, displayName: 'unit', testMatch: ['<rootDir>/test/unit/**/*.test.ts'] },
    {
      ...common,
      displayName: 'pipeline',
      testMatch: ['<rootDir>/test/pipeline/**/*.test.ts'],
      globalSetup: '<rootDir>/test/support/global-setup.ts',
      globalTeardown: '<rootDir>/test/support/global-teardown.ts',
    },
    {
      ...common,
      displayName: 'extras',
      testMatch: ['<rootDir>/test/extras/**/*.test.ts'],
      globalSetup: '<rootDir>/test/extras/global-setup.ts',
      globalTeardown: '<rootDir>/test/support/global-teardown.ts',
    },
    { ...common, displayName: 'faults', testMatch: ['<rootDir>/test/faults/**/*.test.ts'] },
    { ...common, displayName: 'interop', testMatch: ['<rootDir>/test/interop/**/*.test.ts'] },
    { ...common, displayName: 'upgrade', testMatch: ['<rootDir>/test/upgrade/**/*.test.ts'] },
    { ...common, displayName: 'web', testMatch: ['<rootDir>/test/web/**/*.test.ts'] },
    { ...common, displayName: 'package', testMatch: ['<rootDir>/test/package/**/*.test.ts'] },
    { ...common, displayName: 'deploy', testMatch: ['<rootDir>/test/deploy/**/*.test.ts'] },
  ],
};
