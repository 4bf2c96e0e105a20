import { addIcon, checkIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { IconButton } from '../ui/controls';
import { useAction, useLoad } from '../ui/hooks';
import { List, Row, Section } from '../ui/layout';
import { Empty, Notice, Pending, Progress } from '../ui/messages';
import { facts } from '../ui/wording';
import { ModelForm, Trust } from './setup';

export function Models() {
  const setup = useLoad((api) => api.GET('/setup'));
  const listed = useLoad((api) => api.GET('/models'), setup.data);
  const action = useAction(setup.reload);
  const [adding, setAdding] = useState(false);
  const saved = () => {
    setAdding(false);
    setup.reload();
  };
  const choose = (name: string) => action.run((api) => api.PUT('/models/default', { body: { name } }));
  return (
    <Section
      title="Models"
      actions={<IconButton icon={addIcon} label="Set up a model" onClick={() => setAdding(true)} />}
    >
      <Pending of={setup.error ? setup : listed} />
      <Trust setup={setup} />
      <Progress of={action} />
      {setup.data?.default === null ? (
        !adding && <Empty>No model is set up yet. Add one with the + above.</Empty>
      ) : (
        <Notice level="warning">{setup.data?.problem}</Notice>
      )}
      {adding && <ModelForm setup={setup.data} onSaved={saved} onCancel={() => setAdding(false)} />}
      <List label="Models">
        {listed.data?.models.map(({ name, model, display_name, description }) => {
          const isDefault = name === setup.data?.default;
          return (
            <Row
              key={name}
              title={display_name ?? name}
              detail={facts(isDefault && 'Default', model !== name && model, description)}
              tools={
                !isDefault && (
                  <IconButton icon={checkIcon} label="Make default" onClick={() => choose(name)} />
                )
              }
            />
          );
        })}
      </List>
    </Section>
  );
}
