import { stopIcon } from '@jupyterlab/ui-components';
import React from 'react';
import type { Shape } from '../api/client';
import { useHost } from '../host';
import { IconButton } from '../ui/controls';
import { useAction, useTick } from '../ui/hooks';
import { List, Row } from '../ui/layout';
import { Dot, Progress, statusName } from '../ui/messages';
import { ago, baseName, duration, facts, spent } from '../ui/wording';
import { Question } from './question';

type Run = Shape<'RunSummary'>;

export function isLive(run: Run): boolean {
  return run.status === 'running' || run.status === 'waiting';
}

/** Its lanes are the user's own functions, so it has no report and no code to insert. */
export function isWorkflow(run: Run): boolean {
  return run.lanes.some((lane) => lane.kind === 'node');
}

export function elapsed({ started, ended }: { started: number | null; ended: number | null }): string {
  return started ? duration((ended ?? Date.now() / 1000) - started) : '';
}

export function useStop(run: Run | undefined) {
  const action = useAction();
  const params = { path: { run_id: run?.id ?? '' } };
  const stop = () => action.run((api) => api.POST('/runs/{run_id}/stop', { params }));
  const button = run && isLive(run) && <IconButton icon={stopIcon} label="Stop" onClick={stop} />;
  return { action, button };
}

/** What a run is waiting for and doing, its to-do list and its sub-agents. */
export function Activity({ run }: { run: Run }) {
  const alone = run.status === 'running' && run.lanes.every((lane) => lane.status !== 'running');
  return (
    <div className="dfs-activity">
      {run.questions.map((question) => (
        <Question key={question.id} runId={run.id} question={question} />
      ))}
      {alone && run.doing && <small className="dfs-clipped">{run.doing}</small>}
      {run.todos.length > 0 && (
        <ul className="dfs-todos" aria-label="To-do list">
          {run.todos.map((todo, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: items have no identity but their place
            <li key={index} data-status={todo.status} title={todo.status.replace('_', ' ')}>
              {todo.content}
            </li>
          ))}
        </ul>
      )}
      {run.lanes.length > 0 && (
        <ul className="dfs-lanes" aria-label={isWorkflow(run) ? 'Nodes' : 'Sub-agents'}>
          {run.lanes.map((lane) => (
            <li key={lane.id} title={facts(lane.label, lane.kind, spent(lane.usage))}>
              <Dot status={lane.status} />
              <span className="dfs-clipped">{lane.label}</span>
              <small>{(lane.ended || isLive(run)) && elapsed(lane)}</small>
              <small className="dfs-clipped">{facts(lane.kind, lane.doing)}</small>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function RunCard({ run }: { run: Run }) {
  const { navigation } = useHost();
  const live = isLive(run);
  const stop = useStop(run);
  useTick(live ? 1000 : 60_000);
  const where = run.origin || baseName(run.notebook);
  const status = run.status !== 'completed' && statusName(run.status);
  return (
    <Row
      title={run.title}
      detail={
        live ? facts(status, elapsed(run), where) : facts(status, ago(run.started), spent(run.usage), where)
      }
      lead={<Dot status={run.status} />}
      actions={stop.button}
      onOpen={() => navigation.open('run', run.id)}
    >
      <Progress of={stop.action} />
      {live && (
        <div className="dfs-nested">
          <small>{spent(run.usage)}</small>
          <Activity run={run} />
        </div>
      )}
    </Row>
  );
}

export function RunCards({ runs }: { runs: Run[] }) {
  return (
    <List label="Runs">
      {runs.map((run) => (
        <RunCard key={run.id} run={run} />
      ))}
    </List>
  );
}
