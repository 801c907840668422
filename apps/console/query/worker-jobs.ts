// The messages between the console and its worker processes.
import type { ConversionJob } from '../uncommitted/run-conversion';
import type { QueryJob } from './run-query';

export interface BusinessFilterJob {
  readonly kind: 'businessFilter';
  readonly sql: string;
}

export type WorkerJob = QueryJob | ConversionJob | BusinessFilterJob;

/** The result of each kind of job. */
export interface JobResults {
  /** The response body, or undefined if it is in the job's `outputFile`. */
  readonly query: string | undefined;
  /** The segment's row count. */
  readonly conversion: number;
  /** The ids of the only businesses that can affect the result, or undefined if any can. */
  readonly businessFilter: string[] | undefined;
}

export type JobResult = JobResults[WorkerJob['kind']];

export type WorkerReply =
  | { readonly result: JobResult }
  | {
      readonly error: string;
      /** Whether a system call failed, as with a full disk, as opposed to the query being invalid. */
      readonly isSystemError: boolean;
      /** An unfinished streaming result cannot be closed, and keeps its threads and memory until garbage collection. */
      readonly hasOpenResult: boolean;
    };
