import {
  closeIcon,
  deleteIcon,
  editIcon,
  fileIcon,
  fileUploadIcon,
  folderIcon,
  notebookIcon,
} from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { type Api, connect, fileBody, type Shape } from '../api/client';
import { useHost, useNotebookPath } from '../host';
import { canOpen, openDocument } from '../notebook/documents';
import { ThreadList } from '../threads/list';
import { Buttons, Field, FilePicker, Form, IconButton, TextButton } from '../ui/controls';
import { askName, confirmed } from '../ui/dialogs';
import { useAction, useLoad } from '../ui/hooks';
import { List, PageHeader, Row, Section } from '../ui/layout';
import { Empty, Pending, Progress } from '../ui/messages';
import { baseName, bytes, facts } from '../ui/wording';

interface Props {
  project: Shape<'ProjectInfo'>;
  reload: () => void;
}

function Instructions({ project, reload }: Props) {
  const [text, setText] = useState(project.instructions);
  const action = useAction(reload);
  const params = { path: { project: project.id } };
  const save = () =>
    action.run((api) => api.PATCH('/projects/{project}', { params, body: { instructions: text } }));
  return (
    <Form label="Instructions" onSubmit={save}>
      <Field
        label="Standing instructions"
        placeholder="Sent with every question in this project"
        rows={3}
        value={text}
        onChange={setText}
      />
      {text.trim() !== project.instructions && (
        <Buttons>
          <TextButton primary type="submit" disabled={!!action.busy}>
            Save
          </TextButton>
          <TextButton onClick={() => setText(project.instructions)}>Cancel</TextButton>
        </Buttons>
      )}
      <Progress of={action} />
    </Form>
  );
}

function Shelf({ project, reload }: Props) {
  const action = useAction(reload);
  const path = { project: project.id };
  const add = (files: File[]) =>
    action.run(async (api) => {
      for (const file of files) {
        const known = project.documents.some(({ name }) => name === file.name);
        const warning = `The shelf already has "${file.name}". Replace it?`;
        if (known && !(await confirmed('Replace document', warning, 'Replace'))) continue;
        const params = { path, query: { filename: file.name } };
        await api.POST('/projects/{project}/documents', { params, ...(await fileBody(api, file)) });
      }
    }, 'Reading…');
  const remove = (name: string) =>
    action.run(async (api) => {
      if (!(await confirmed('Remove document', `Take "${name}" off the shelf?`, 'Remove'))) return;
      await api.DELETE('/projects/{project}/documents/{name}', { params: { path: { ...path, name } } });
    });
  const picker = (
    <FilePicker icon={fileUploadIcon} label="Add documents" multiple disabled={!!action.busy} onPick={add} />
  );
  return (
    <Section title="Shelf" actions={picker}>
      <Progress of={action} />
      {!project.documents.length && (
        <Empty>
          Add PDF, Word, PowerPoint, HTML or text documents. Runs in this project can search and cite them.
        </Empty>
      )}
      <List label="Documents">
        {project.documents.map(({ name, title, note, size }) => (
          <Row
            key={name}
            icon={fileIcon}
            title={name}
            detail={facts(bytes(size), title !== name && title, note)}
            tools={<IconButton icon={deleteIcon} label="Remove" onClick={() => remove(name)} />}
          />
        ))}
      </List>
    </Section>
  );
}

function Members({ project, reload, current }: Props & { current: boolean }) {
  const host = useHost();
  const notebook = useNotebookPath();
  const action = useAction(reload);
  const join = (api: Api) =>
    api.POST('/projects/{project}/members', { params: { path: { project: project.id } } });
  const leave = (member: string) => {
    const place = { [member.endsWith('.ipynb') ? 'notebook' : 'folder']: member };
    return connect(host.app.serviceManager.serverSettings, place).DELETE('/projects/membership');
  };
  return (
    <Section title="Notebooks">
      <Progress of={action} />
      {project.folder ? (
        <Empty>{`Those in \`${project.folder === '.' ? '/' : project.folder}\`, unless they are put in another project.`}</Empty>
      ) : (
        !project.members.length && !notebook && <Empty>None yet. Open a notebook to add it.</Empty>
      )}
      <List label="Notebooks">
        {project.members.map((member) => (
          <Row
            key={member}
            icon={member.endsWith('.ipynb') ? notebookIcon : folderIcon}
            title={member}
            onOpen={
              member.endsWith('.ipynb') ? () => action.run(() => openDocument(host, member)) : undefined
            }
            tools={
              canOpen(member) && (
                <IconButton
                  icon={closeIcon}
                  label="Take out of the project"
                  onClick={() => action.run(() => leave(member))}
                />
              )
            }
          />
        ))}
      </List>
      {notebook && !current && (
        <div className="dfs-block">
          <TextButton onClick={() => action.run(join)}>Add {baseName(notebook)}</TextButton>
        </div>
      )}
    </Section>
  );
}

export function ProjectPage({ id }: { id: string }) {
  const { navigation } = useHost();
  const loaded = useLoad((api) => api.GET('/projects'));
  const action = useAction(loaded.reload);
  const project = loaded.data?.projects.find((other) => other.id === id);
  const params = { path: { project: id } };
  const rename = async (api: Api) => {
    const name = await askName('Rename project', 'Rename', project?.name);
    if (name) await api.PATCH('/projects/{project}', { params, body: { name } });
  };
  const remove = async (api: Api) => {
    const lost = project?.folder ? 'instructions and shelf' : 'instructions, shelf and memory';
    const warning = `Delete the ${lost} of "${project?.name}"? Its notebooks and threads stay.`;
    if (!(await confirmed('Delete project', warning))) return;
    await api.DELETE('/projects/{project}', { params });
    navigation.back();
  };
  const tools = project && (
    <>
      <IconButton icon={editIcon} label="Rename project" onClick={() => action.run(rename)} />
      <IconButton icon={deleteIcon} label="Delete project" onClick={() => action.run(remove)} />
    </>
  );
  return (
    <>
      <PageHeader title={project?.name ?? 'Project'} actions={tools} />
      <Pending of={loaded} />
      <Progress of={action} />
      {loaded.data && !project && <Empty>Open a notebook of this project to see it.</Empty>}
      {project && (
        <>
          <Instructions key={`saved ${project.instructions}`} project={project} reload={loaded.reload} />
          <Shelf project={project} reload={loaded.reload} />
          <Members project={project} reload={loaded.reload} current={loaded.data?.current === id} />
          <ThreadList key={`threads of ${project.members.join()}`} project={id} />
        </>
      )}
    </>
  );
}
