import { addIcon, folderFavoriteIcon, folderIcon } from '@jupyterlab/ui-components';
import React from 'react';
import { type Api, result } from '../api/client';
import { useHost, useNotebookPath } from '../host';
import { IconButton } from '../ui/controls';
import { askName } from '../ui/dialogs';
import { useAction, useLoad } from '../ui/hooks';
import { List, Row, Section } from '../ui/layout';
import { Pending, Progress } from '../ui/messages';
import { counted, facts } from '../ui/wording';

export function ProjectList() {
  const { navigation } = useHost();
  const notebook = useNotebookPath();
  const loaded = useLoad((api) => api.GET('/projects'));
  const action = useAction();
  const create = async (api: Api) => {
    const name = await askName('New project', 'Create');
    if (name) navigation.open('project', (await result(api.POST('/projects', { body: { name } }))).id);
  };
  const add = <IconButton icon={addIcon} label="New project" onClick={() => action.run(create)} />;
  return (
    <Section title="Projects" actions={add}>
      <Pending of={loaded} />
      <Progress of={action} />
      <List label="Projects">
        {loaded.data?.projects.map(({ id, name, folder, documents }) => (
          <Row
            key={id}
            icon={folder ? folderIcon : folderFavoriteIcon}
            title={name}
            detail={facts(
              notebook && id === loaded.data?.current && 'This notebook',
              documents.length > 0 && counted(documents.length, 'document'),
            )}
            onOpen={() => navigation.open('project', id)}
          />
        ))}
      </List>
    </Section>
  );
}
