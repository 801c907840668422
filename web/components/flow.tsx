import type { ComponentChildren, VNode } from 'preact';

interface StageProps {
  readonly name: string;
  /** Undefined if the health is unknown. */
  readonly isHealthy: boolean | undefined;
  readonly state: string;
  readonly children?: ComponentChildren;
}

function getClassNames(isHealthy: boolean | undefined): { stage?: string; state: string } {
  if (isHealthy === undefined) return { stage: 'unknown', state: 'muted' };
  return isHealthy ? { state: 'success' } : { stage: 'unhealthy', state: 'error' };
}

/**
 * One stage of a flow diagram, in an `<ol class="flow">`. For accessibility, its state is shown as text and as color.
 */
export function Stage({ name, isHealthy, state, children }: StageProps): VNode {
  const classNames = getClassNames(isHealthy);
  return (
    <li class={classNames.stage}>
      <strong>{name}</strong>
      <small class={classNames.state}>{state}</small>
      <small>{children}</small>
    </li>
  );
}
