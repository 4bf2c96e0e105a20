import { notebookIcon } from '@jupyterlab/ui-components';
import React from 'react';
import { useHost } from '../host';
import { canOpen, openDocument } from '../notebook/documents';
import { RunCards } from '../runs/card';
import { useRuns } from '../runs/view';
import { useAction, useLoad } from '../ui/hooks';
import { List, PageHeader, Row, Section } from '../ui/layout';
import { Empty, Pending, Progress } from '../ui/messages';
import { ago, baseName, facts } from '../ui/wording';
import { ThreadTools, titleOf } from './tools';

export function ThreadPage({ id }: { id: string }) {
  const host = useHost();
  const loaded = useLoad((api) => api.GET('/threads/{thread_id}', { params: { path: { thread_id: id } } }));
  const action = useAction(loaded.reload);
  const { pages, runs } = useRuns(id);
  const thread = loaded.data;
  return (
    <>
      <PageHeader
        title="Thread"
        actions={thread && <ThreadTools thread={thread} action={action} onDeleted={host.navigation.back} />}
      />
      <Pending of={loaded} />
      <Progress of={action} />
      {thread && (
        <>
          <div className="dfs-block">
            <p className="dfs-asked">{titleOf(thread)}</p>
            <small>{facts(thread.archived && 'Archived', `Started ${ago(thread.created)}`)}</small>
            {thread.goal && <p>Goal: {thread.goal}</p>}
          </div>
          {canOpen(thread.notebook) && (
            <List label="Notebook">
              <Row
                icon={notebookIcon}
                title={baseName(thread.notebook)}
                onOpen={() => action.run(() => openDocument(host, thread.notebook))}
              />
            </List>
          )}
          <Section title="Runs">
            <Pending of={pages} />
            {pages.data && !runs.length && <Empty>This thread has no runs.</Empty>}
            <RunCards runs={runs} />
            {pages.more}
          </Section>
        </>
      )}
    </>
  );
}
