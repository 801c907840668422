import type { TestPipeline } from '../../test/support/test-pipeline';
import { logDetails } from '../support/benchmark';
import { startCpuMeter } from '../support/cpu-meter';
import { OpenLoop } from './open-loop';
import type { OrderPoster } from './order-poster';
import type { Probe } from './probe';
import type { Schedule } from './schedule';

export interface Phase<ProbeName extends string> {
  readonly schedule: Schedule;
  readonly probes: Record<ProbeName, Probe>;
}

export interface LatencyRun<ProbeName extends string> {
  readonly poster: OrderPoster;
  readonly warmUp: Phase<ProbeName>;
  readonly measured: Phase<ProbeName>;
  /** The processes outside the pipeline whose CPU time is reported, by name. */
  readonly extraPids: Record<string, number>;
}

/** Sends both phases with no pause between them, so that the measured one inherits any backlog, and logs its details. */
export async function measureLatencies<ProbeName extends string>(
  testPipeline: TestPipeline,
  { poster, warmUp, measured, extraPids }: LatencyRun<ProbeName>,
) {
  const warmUpLoop = new OpenLoop(poster, warmUp.probes);
  const measuredLoop = new OpenLoop(poster, measured.probes);
  await warmUpLoop.sendRequests(warmUp.schedule);
  const formatCpuUsage = startCpuMeter(testPipeline, extraPids);
  await measuredLoop.sendRequests(measured.schedule);
  logDetails(formatCpuUsage());
  await Promise.all([warmUpLoop.drain(), measuredLoop.drain()]);
  logDetails(...measuredLoop.formatSummary());
  return measuredLoop;
}
