import { addIcon, deleteIcon, editIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import type { Api, Shape } from '../api/client';
import { Buttons, Check, Field, Form, IconButton, TextButton } from '../ui/controls';
import { confirmed } from '../ui/dialogs';
import { useAction, useLoad } from '../ui/hooks';
import { List, Row, Section } from '../ui/layout';
import { Empty, Pending, Progress } from '../ui/messages';
import { facts } from '../ui/wording';

const NEW = 'new';

function FactForm({ fact, onClose }: { fact?: Shape<'MemoryFact'>; onClose: () => void }) {
  const [content, setContent] = useState(fact?.content ?? '');
  const [projectOnly, setProjectOnly] = useState(false);
  const action = useAction();
  const save = async (api: Api) => {
    await (fact
      ? api.PATCH('/memory/facts/{fact_id}', { params: { path: { fact_id: fact.id } }, body: { content } })
      : api.POST('/memory/facts', { body: { content, project_only: projectOnly } }));
    onClose();
  };
  return (
    <Form label="Memory" onSubmit={() => action.run(save)}>
      <Field label="Remember that" rows={3} required autoFocus value={content} onChange={setContent} />
      {!fact && <Check label="Only in this project" checked={projectOnly} onChange={setProjectOnly} />}
      <Buttons>
        <TextButton primary type="submit" disabled={!!action.busy}>
          Save
        </TextButton>
        <TextButton onClick={onClose}>Cancel</TextButton>
      </Buttons>
      <Progress of={action} />
    </Form>
  );
}

export function Memory() {
  const loaded = useLoad((api) => api.GET('/memory'));
  const action = useAction(loaded.reload);
  const [editing, setEditing] = useState('');
  const close = () => {
    setEditing('');
    loaded.reload();
  };
  const forget = ({ id, content }: Shape<'MemoryFact'>) =>
    action.run(async (api) => {
      if (!(await confirmed('Forget this?', content, 'Forget'))) return;
      await api.DELETE('/memory/facts/{fact_id}', { params: { path: { fact_id: id } } });
    });
  const forgetAll = async (api: Api) => {
    const warning = 'All that is remembered of you, in every project, is erased. This cannot be undone.';
    if (await confirmed('Forget everything?', warning, 'Forget')) await api.DELETE('/memory');
  };
  const known = loaded.data?.facts ?? [];
  const summaries = Object.entries({ ...loaded.data?.user, ...loaded.data?.history }).filter(
    ([, part]) => part.summary,
  );
  const empty = !known.length && !summaries.length;
  const actions = (
    <>
      {!empty && (
        <IconButton icon={deleteIcon} label="Forget everything" onClick={() => action.run(forgetAll)} />
      )}
      <IconButton icon={addIcon} label="Add a memory" onClick={() => setEditing(NEW)} />
    </>
  );
  return (
    <Section title="Memory" actions={actions}>
      <Pending of={loaded} />
      <Progress of={action} />
      {editing === NEW && <FactForm onClose={close} />}
      {loaded.data && empty && !editing && (
        <Empty>
          Nothing is remembered yet. What you tell DeerFlow about yourself and your work shows here.
        </Empty>
      )}
      <List label="Memories">
        {summaries.map(([name, { summary }]) => (
          <Row
            key={name}
            wrap
            title={summary}
            detail={`summary · ${name.replace(/[A-Z]/g, ' $&').toLowerCase()}`}
          />
        ))}
        {known.map((fact) =>
          editing === fact.id ? (
            <li key={fact.id}>
              <FactForm fact={fact} onClose={close} />
            </li>
          ) : (
            <Row
              key={fact.id}
              wrap
              title={fact.content}
              detail={facts(fact.category, fact.projectOnly && 'this project')}
              tools={
                <>
                  <IconButton icon={editIcon} label="Edit" onClick={() => setEditing(fact.id)} />
                  <IconButton icon={deleteIcon} label="Forget" onClick={() => forget(fact)} />
                </>
              }
            />
          ),
        )}
      </List>
    </Section>
  );
}
