import type { Fault } from './fault-run';

export const APP_FAULTS: Fault[] = [
  {
    name: 'Producer killed during a send',
    async inject(run) {
      const { proxy, isProduce, getProcess } = run.cluster;
      await (await proxy.interceptNext(isProduce)).dropResponse();
      getProcess('producer').sendSignal('SIGKILL');
      await run.waitForRecovery();
    },
  },
  {
    name: 'Ingestor killed during an append',
    targetsIngestor: true,
    isInShortRun: true,
    async inject(run) {
      const append = await run.interceptMidAppend();
      run.cluster.getProcessById(append.appId).sendSignal('SIGKILL');
      append.disconnect();
      await run.waitForRecovery();
    },
  },
  {
    name: 'Ingestor suspended during an append with its files open, replaced, then resumed',
    targetsIngestor: true,
    isInShortRun: true,
    async inject(run) {
      const [suspended, replacement] = run.cluster.getProcesses('ingestor');
      const append = await run.interceptMidAppend(({ appId }) => appId === suspended.spec.id);
      suspended.sendSignal('SIGSTOP');
      replacement.start();
      await run.waitForRecovery();

      suspended.sendSignal('SIGCONT');
      append.release();
      await run.waitForRecovery();
      await run.waitUntilRebalanced([suspended.spec.url, replacement.spec.url]);
    },
  },
  {
    name: 'Ingestors join and leave while businesses are added',
    targetsIngestor: true,
    async inject(run) {
      const ingestors = run.cluster.getProcesses('ingestor');
      for (const joining of ingestors.slice(1)) {
        joining.start();
        run.loadGenerator.startClients();
        await run.waitForTraffic();
      }
      await run.waitUntilRebalanced(ingestors.map(({ spec }) => spec.url));
      const remaining = run.pickRandom(ingestors);
      for (const leaving of ingestors.filter((ingestor) => ingestor !== remaining)) {
        await Promise.all([leaving.stop(run.pickRandom(['SIGTERM', 'SIGTERM', 'SIGKILL'])), run.waitForRecovery()]);
      }
      await run.waitUntilRebalanced([remaining.spec.url]);
    },
  },
  {
    name: 'All processes killed simultaneously',
    async inject(run) {
      const { pipeline } = run.cluster;
      const processes = pipeline.processes.filter(({ pid }) => pid !== undefined);
      await run.interceptMidAppend();
      await Promise.all(processes.map((child) => child.stop('SIGKILL')));
      for (const child of processes) child.start();
      await run.waitUntilResponding(processes.filter(({ spec }) => ['kafka', 'hadoop'].includes(spec.software)));
      await run.waitForRecovery();
    },
  },
];
