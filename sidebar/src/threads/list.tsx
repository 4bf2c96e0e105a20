import { InputGroup, searchIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { useHost } from '../host';
import { Check } from '../ui/controls';
import { useAction, useDebounced } from '../ui/hooks';
import { List, Row, Section } from '../ui/layout';
import { Empty, Pending, Progress } from '../ui/messages';
import { distinct, usePages } from '../ui/paging';
import { ago, baseName, counted, facts } from '../ui/wording';
import { ThreadTools, titleOf } from './tools';

const TYPING_MS = 40;

export function ThreadList({ project }: { project?: string }) {
  const { navigation } = useHost();
  const [typed, setTyped] = useState('');
  const [archived, setArchived] = useState(false);
  const filter = { query: useDebounced(typed.trim(), TYPING_MS), archived, project };
  const pages = usePages(
    (api, page) => api.GET('/threads', { params: { query: { ...filter, ...page } } }),
    filter,
  );
  const action = useAction(pages.reload);
  const threads = distinct((pages.data ?? []).flatMap((page) => page.threads));
  const nothing = archived
    ? 'Nothing is archived.'
    : 'No threads yet. Each notebook that asks a question gets one.';
  return (
    <Section title="Threads" actions={<Check label="Archived" checked={archived} onChange={setArchived} />}>
      <InputGroup
        className="dfs-search"
        type="text"
        role="searchbox"
        rightIcon={searchIcon}
        placeholder="Search titles and questions"
        aria-label="Search threads"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Pending of={pages} />
      <Progress of={action} />
      {pages.data && !threads.length && <Empty>{filter.query ? 'No thread matches.' : nothing}</Empty>}
      <List label="Threads">
        {threads.map((thread) => (
          <Row
            key={thread.id}
            title={titleOf(thread)}
            detail={facts(ago(thread.updated), counted(thread.turns, 'turn'), baseName(thread.notebook))}
            tools={<ThreadTools thread={thread} action={action} />}
            onOpen={() => navigation.open('thread', thread.id)}
          />
        ))}
      </List>
      {pages.more}
    </Section>
  );
}
