import type { ComponentChildren, VNode } from 'preact';
import type { RequestState } from '../api';

export const ErrorPanel = ({ children }: { children: ComponentChildren }): VNode => (
  <article class="error-panel">
    <div role="alert">{children}</div>
  </article>
);

interface ApiResponseProps<Data> {
  readonly state: RequestState<Data>;
  readonly children: (data: Data) => ComponentChildren;
}

/** Renders a loading indicator, the error message, or `children` with the response data. */
export function ApiResponse<Data>({ state: { data, errorMessage }, children }: ApiResponseProps<Data>): VNode {
  if (errorMessage !== undefined) {
    return <ErrorPanel>{errorMessage.includes('\n') ? <pre>{errorMessage}</pre> : errorMessage}</ErrorPanel>;
  }
  return data === undefined ? <p aria-busy="true">Loading…</p> : <>{children(data)}</>;
}
