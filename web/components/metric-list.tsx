import type { ComponentChildren, VNode } from 'preact';

export const MetricList = ({ metrics }: { metrics: Record<string, ComponentChildren> }): VNode => (
  <dl class="metrics">
    {Object.entries(metrics).map(([name, value]) => (
      <div>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);
