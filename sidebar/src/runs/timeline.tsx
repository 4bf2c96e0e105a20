import React from 'react';
import type { Shape } from '../api/client';
import { Dot } from '../ui/messages';
import { duration, facts } from '../ui/wording';

/** Each model and tool call, with a bar for when it ran. */
export function Timeline({ run }: { run: Shape<'RunDetail'> }) {
  const last = run.timeline.reduce((most, item) => Math.max(most, item.ended ?? item.started), run.started);
  const end = run.ended ?? (run.status === 'killed' ? last : Math.max(last, Date.now() / 1000));
  const share = (seconds: number) => `${(100 * seconds) / (end - run.started || 1)}%`;
  return (
    <ol className="dfs-timeline">
      {run.timeline.map((item, index) => {
        const seconds = (item.ended ?? end) - item.started;
        const lane = run.lanes.find(({ id }) => id === item.agent);
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: the timeline only grows at its end
          <li key={index}>
            <details>
              <summary title={facts(lane?.label, item.name, item.label)}>
                <Dot status={item.status} />
                <span className="dfs-clipped">
                  <b>{item.kind === 'model' ? 'model' : item.name}</b> {item.label || lane?.label}
                </span>
                <small>{seconds < 10 ? `${seconds.toFixed(1)} s` : duration(seconds)}</small>
                <span className="dfs-bar" data-kind={item.kind}>
                  <span style={{ marginLeft: share(item.started - run.started), width: share(seconds) }} />
                </span>
              </summary>
              <small>{facts(lane?.label ?? 'Lead agent', item.name)}</small>
              {item.input && <pre>{item.input}</pre>}
              {item.output && <pre className="dfs-output">{item.output}</pre>}
            </details>
          </li>
        );
      })}
    </ol>
  );
}
