import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  DEAD_LETTER_ENDPOINTS,
  type DeadLetterDetail,
  type DeadLetterListing,
  type ReplayResult,
} from '../../lib/api/dead-letters';
import type { ApiRoute } from '../../lib/http/client';
import { getErrorMessage } from '../../lib/support/errors';
import { formatLocalTime } from '../../lib/support/format';
import { buildUrl, fetchApi, useApiResponse } from '../api';
import { ApiResponse, ErrorPanel } from '../components/api-response';
import { Table } from '../components/table';
import { buildCurrentPageUrl, getQueryParameters, Link, navigateTo } from '../location';

export function DeadLetters(): VNode {
  const { id, all } = getQueryParameters();
  const [revision, setRevision] = useState(0);
  const listing = useApiResponse<DeadLetterListing>(
    DEAD_LETTER_ENDPOINTS.list,
    { all },
    { pollIntervalMs: 5000, revision },
  );
  return (
    <>
      {id && <DeadLetterEditor key={id} id={id} revision={revision} onChange={() => setRevision(revision + 1)} />}
      <label>
        <input
          type="checkbox"
          role="switch"
          checked={Boolean(all)}
          onChange={() => navigateTo(buildCurrentPageUrl({ all: all ? undefined : true }))}
        />
        Include replayed and discarded dead letters
      </label>
      <ApiResponse state={listing}>
        {({ deadLetters, hasMore, problems }) => (
          <>
            {problems.map((problem) => (
              <ErrorPanel>{problem}</ErrorPanel>
            ))}
            {deadLetters.length + problems.length === 0 && (
              <p class="muted">There are no {all ? '' : 'open '}dead letters.</p>
            )}
            {deadLetters.length > 0 && (
              <Table
                label="Dead letters"
                rows={deadLetters}
                getRowKey={(deadLetter) => deadLetter.id}
                columns={[
                  [
                    'Id',
                    (deadLetter) => (
                      <Link to={buildCurrentPageUrl({ id: deadLetter.id })} isCurrent={deadLetter.id === id}>
                        {deadLetter.id}
                      </Link>
                    ),
                  ],
                  ['State', ({ state }) => state],
                  ['Written', ({ writtenAt }) => formatLocalTime(writtenAt)],
                  ['Topic', ({ topic }) => topic],
                  ['Reason', ({ reason }) => reason, 'wrap'],
                ]}
              />
            )}
            {hasMore && <p class="muted">Only the oldest dead letters are shown. Resolve them to see more.</p>}
          </>
        )}
      </ApiResponse>
    </>
  );
}

const decodeBase64Text = (base64: string | null): string =>
  new TextDecoder().decode(Uint8Array.from(atob(base64 ?? ''), (byte) => byte.charCodeAt(0)));

/** The editor opens above the list, which may be long. Focusing it scrolls it into view. */
const focusElement = (element: HTMLElement | null): void => element?.focus();

interface DeadLetterEditorProps {
  readonly id: string;
  readonly revision: number;
  readonly onChange: () => void;
}

function DeadLetterEditor({ id, revision, onChange }: DeadLetterEditorProps): VNode {
  const [correction, setCorrection] = useState<string>();
  const [outcome, setOutcome] = useState<Partial<ReplayResult> & { errorMessage?: string }>({});
  async function submitAction(route: ApiRoute, body?: string): Promise<void> {
    try {
      if (body?.trim() === '') throw new Error('The correction is empty.');
      const response = await fetchApi(route, { id }, { body });
      setOutcome((await response.json()) as ReplayResult);
    } catch (error) {
      setOutcome({ errorMessage: getErrorMessage(error) });
    }
    onChange();
  }
  return (
    <ApiResponse state={useApiResponse<DeadLetterDetail>(DEAD_LETTER_ENDPOINTS.show, { id }, { revision })}>
      {({ state, reason, topic, partition, offset, valueBase64 }) => (
        <article>
          <h2>
            Dead letter {id}: {state}
          </h2>
          <p>
            {reason}
            <br />
            <small class="muted">
              From topic {topic}, partition {partition}, offset {offset}
            </small>
          </p>
          <textarea
            aria-label="Record value"
            rows={8}
            spellcheck={false}
            readOnly={state === 'replayed'}
            value={correction ?? decodeBase64Text(valueBase64)}
            onInput={(event) => setCorrection(event.currentTarget.value)}
            ref={focusElement}
          />
          {decodeBase64Text(valueBase64).includes('\uFFFD') && (
            <p class="error">Each � marks bytes that are not valid UTF-8. Retype those characters.</p>
          )}
          {outcome.errorMessage && <ErrorPanel>{outcome.errorMessage}</ErrorPanel>}
          {outcome.eventId && (
            <p role="status">
              Replayed as <Link to={buildUrl('/orders', { id: outcome.eventId })}>{outcome.eventId}</Link>.
            </p>
          )}
          <div class="controls">
            <button
              disabled={state === 'replayed'}
              onClick={() => void submitAction(DEAD_LETTER_ENDPOINTS.replay, correction)}
            >
              {correction === undefined ? 'Replay' : 'Replay as corrected'}
            </button>
            <button
              class="outline secondary"
              disabled={state !== 'open'}
              onClick={() => void submitAction(DEAD_LETTER_ENDPOINTS.discard)}
            >
              Discard
            </button>
          </div>
        </article>
      )}
    </ApiResponse>
  );
}
