import { createEnvOverride, startSharedPipeline } from './test-pipeline';

/**
 * Starts the pipeline that the non-destructive tests share. Its apps run in an unusual time zone and locale, to expose
 * any dependence on the host's settings.
 */
export default function setUpPipeline() {
  const localeSettings = { TZ: 'Pacific/Kiritimati', LANG: 'ar_EG.UTF-8', LC_ALL: 'ar_EG.UTF-8' };
  return startSharedPipeline({
    overrideSpec: createEnvOverride({ ...localeSettings, OLH_LAKE_COMMIT_MS: '500', OLH_QUERY_SECONDS: '10' }),
  });
}
