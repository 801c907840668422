import type { VNode } from 'preact';
import { formatIncompleteWarning } from '../../lib/api/lake';
import { ErrorPanel } from './api-response';

/** Renders nothing for a complete result. */
export const IncompleteNotice = ({ causes = [] }: { causes?: readonly string[] }): VNode | null =>
  causes.length > 0 ? <ErrorPanel>{formatIncompleteWarning(causes)}</ErrorPanel> : null;
