import type { VNode } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { QUERY_ENDPOINT, type QueryResult } from '../../lib/api/lake';
import { useApiResponse } from '../api';
import { ApiResponse } from '../components/api-response';
import { SqlEditor } from '../components/sql-editor';
import { buildCurrentPageUrl, getQueryParameters, Link, navigateTo, useNavigationCount } from '../location';
import { SQL_EXAMPLES } from './sql-examples';
import { SqlResult } from './sql-result';

const SCHEMA_SQL =
  'SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY table_name DESC, ordinal_position';

type SchemaRow = [view: string, column: string, type: string];

export const Sql = (): VNode => (
  <ApiResponse
    state={useApiResponse<QueryResult>(
      QUERY_ENDPOINT,
      {},
      { body: SCHEMA_SQL, pollIntervalMs: 2000, isFinal: () => true },
    )}
  >
    {({ rows }) => <QueryWorkspace views={[...Map.groupBy(rows as SchemaRow[], ([view]) => view)]} />}
  </ApiResponse>
);

function QueryWorkspace({ views }: { views: [string, SchemaRow[]][] }): VNode {
  useNavigationCount();
  const { sql } = getQueryParameters();
  // These counters reset the editor and repeat the query even when the URL does not change.
  const [exampleClickCount, setExampleClickCount] = useState(0);
  const [runCount, setRunCount] = useState(0);
  const initialContent = useMemo(() => ({ text: sql ?? SQL_EXAMPLES['Sales by day'] }), [sql, exampleClickCount]);
  const editorText = useRef(initialContent.text);
  function runQuery(): void {
    navigateTo(buildCurrentPageUrl({ sql: editorText.current }));
    setRunCount(runCount + 1);
  }
  const schema = Object.fromEntries(views.map(([view, columns]) => [view, columns.map(([, name]) => name)]));
  return (
    <div class="split with-sidebar">
      <section>
        <SqlEditor
          initialContent={initialContent}
          schema={schema}
          onChange={(text) => {
            editorText.current = text;
          }}
          onRun={runQuery}
        />
        <div class="controls">
          <button onClick={runQuery}>Run</button>
          <span class="muted">or Ctrl+Enter</span>
        </div>
        {sql && <QueryOutput key={runCount} sql={sql} />}
      </section>
      <section>
        <h2>Examples</h2>
        {Object.entries(SQL_EXAMPLES).map(([title, example]) => (
          <div>
            <Link
              to={buildCurrentPageUrl({ sql: example })}
              onNavigate={() => setExampleClickCount(exampleClickCount + 1)}
            >
              {title}
            </Link>
          </div>
        ))}
        <hr />
        <h2>Schema</h2>
        {views.map(([view, columns]) => (
          <details>
            <summary>{view}</summary>
            {columns.map(([, name, type]) => (
              <div class="mono" title={type}>
                {name}{' '}
                <span class="muted">
                  {type
                    .replace(/^STRUCT.*\)/, 'STRUCT')
                    .replace(' WITH TIME ZONE', 'TZ')
                    .toLowerCase()}
                </span>
              </div>
            ))}
          </details>
        ))}
      </section>
    </div>
  );
}

const QueryOutput = ({ sql }: { sql: string }): VNode => (
  <ApiResponse state={useApiResponse<QueryResult>(QUERY_ENDPOINT, {}, { body: sql })}>
    {(result) => <SqlResult sql={sql} result={result} />}
  </ApiResponse>
);
