import { createEnvOverride, startSharedPipeline } from '../support/test-pipeline';

export default function setUpPipeline() {
  return startSharedPipeline({
    with: ['gateway', 'inventory', 'activity'],
    overrideSpec: createEnvOverride({ TZ: 'Pacific/Kiritimati', OLH_LAKE_COMMIT_MS: '500' }),
  });
}
