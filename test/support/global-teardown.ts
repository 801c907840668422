import type { TestPipeline } from './test-pipeline';

export default async function tearDownPipeline() {
  await (globalThis as { sharedPipeline?: TestPipeline }).sharedPipeline?.stop();
}
