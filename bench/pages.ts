// Measures the load time of each console page and the duration of CLI commands, with 1,000 businesses and a million orders.
import { openBrowser } from '../test/web/browser';
import { Backlog } from './support/backlog';
import { getCpuSeconds, measureSeconds } from './support/process';
import { formatMeasurement, withServers, formatMedianAndRange } from './support/benchmark';
import { createColdIngestorSink } from './support/sink';
import { sleep } from '../lib/support/async';

/** Maps each path to a selector that matches once the page has loaded its data. */
const PAGES = {
  '/': '.metrics',
  '/sales': 'canvas',
  '/sales?by=product': 'canvas',
  '/sales?by=outlet&businessId=000000500': 'canvas',
  '/orders': 'td a',
  '/orders?id=1-777777': 'td a',
  '/sql': '.cm-editor',
  '/kafka?topic=000000500': '[aria-label=Messages] td',
  '/dead-letters': 'main p.muted',
};
const IDLE_SECONDS = 10;
/** Time for the console to cache the table's data files. */
const SETTLE_SECONDS = 15;

void withServers(['producer', 'ingestor', 'lake', 'console'], async (testPipeline, platform) => {
  const backlog = new Backlog(testPipeline.addresses, { seed: 1, shape: 'typical' }, 1_000_000, 1000);
  const sink = createColdIngestorSink(testPipeline, platform, true);
  await sink.suspend();
  await backlog.addDay();
  console.log(
    `into the table: ${formatMeasurement(await sink.catchUp(backlog.total))} s, ${(await platform.getStatus()).lake.files} files`,
  );
  await sleep(SETTLE_SECONDS * 1000);
  const { browser, page } = await openBrowser(testPipeline.addresses.console);
  for (const [path, readySelector] of Object.entries(PAGES)) {
    const times = [];
    for (let round = 0; round < 4; round++) {
      times.push(
        await measureSeconds(() =>
          page
            .goto(path)
            .then(() => page.waitForFunction((selector) => document.querySelector(selector), readySelector)),
        ),
      );
    }
    console.log(`${path}: first ${formatMeasurement(times[0])} s, then ${formatMedianAndRange(times.slice(1))} s`);
  }
  await browser.close();
  for (const command of ['--help', 'status', 'report']) {
    console.log(`olh ${command}: ${formatMeasurement(await measureSeconds(() => platform.runOlh(command)))} s`);
  }
  const { processes } = testPipeline.pipeline;
  const initialCpuSeconds = processes.map(({ pid }) => getCpuSeconds(pid));
  await sleep(IDLE_SECONDS * 1000);
  console.log(
    `idle, in % of a core: ${processes.map(({ spec, pid }, index) => `${spec.name} ${formatMeasurement((100 * (getCpuSeconds(pid) - initialCpuSeconds[index])) / IDLE_SECONDS)}`).join(', ')}`,
  );
}).then(() => process.exit());
