import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatSampleCommand } from '../../lib/api/intake';

export function FirstOrder({ producerUrl, regionId }: { producerUrl: string; regionId: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  const command = formatSampleCommand(producerUrl, regionId);
  return (
    <section>
      <p>
        No orders yet. Post one with the command below, or generate a few thousand with <code>npx olh simulate</code>.
      </p>
      <pre>{command}</pre>
      <button class="outline" onClick={() => void navigator.clipboard.writeText(command).then(() => setCopied(true))}>
        {isCopied ? 'Copied' : 'Copy'}
      </button>
    </section>
  );
}
