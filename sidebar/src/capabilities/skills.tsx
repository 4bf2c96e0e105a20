import { fileUploadIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { fileBody, result, type Shape } from '../api/client';
import { useHost } from '../host';
import { FilePicker, Switch } from '../ui/controls';
import { type Action, useAction, useLoad } from '../ui/hooks';
import { List, PageHeader, Row, Section } from '../ui/layout';
import { Empty, Notice, Pending, Progress } from '../ui/messages';

function SkillSwitch({ skill: { name, enabled }, action }: { skill: Shape<'SkillInfo'>; action: Action }) {
  const set = (enabled: boolean) =>
    action.run((api) => api.PATCH('/skills/{name}', { params: { path: { name } }, body: { enabled } }));
  return <Switch label={`Use ${name}`} checked={enabled} onChange={set} />;
}

export function Skills() {
  const { navigation } = useHost();
  const loaded = useLoad((api) => api.GET('/skills'));
  const action = useAction(loaded.reload);
  const [imported, setImported] = useState('');
  const importSkills = (files: File[]) =>
    action.run(async (api) => {
      setImported('');
      for (const file of files) {
        const options = { params: { query: { filename: file.name } }, ...(await fileBody(api, file)) };
        const { skill_name } = await result(api.POST('/skills', options));
        setImported(`Imported \`${skill_name}\`.`);
      }
    }, 'Importing…');
  const group = (label: string, category: Shape<'SkillInfo'>['category']) => {
    const skills = loaded.data?.skills.filter((skill) => skill.category === category);
    return (
      skills && (
        <>
          <h4>{label}</h4>
          {!skills.length && <Empty>{'None yet. Import a `.skill` file to add one.'}</Empty>}
          <List label={`${label} skills`}>
            {skills.map((skill) => (
              <Row
                key={skill.name}
                title={skill.name}
                detail={skill.description}
                actions={<SkillSwitch skill={skill} action={action} />}
                onOpen={() => navigation.open('skill', skill.name)}
              />
            ))}
          </List>
        </>
      )
    );
  };
  const picker = (
    <FilePicker icon={fileUploadIcon} label="Import a skill" accept=".skill" multiple onPick={importSkills} />
  );
  return (
    <Section title="Skills" actions={picker}>
      <Pending of={loaded} />
      <Progress of={action} />
      <Notice level="success">{imported}</Notice>
      {group('Custom', 'custom')}
      {group('Built in', 'public')}
    </Section>
  );
}

export function SkillPage({ id }: { id: string }) {
  const loaded = useLoad((api) => api.GET('/skills/{name}', { params: { path: { name: id } } }));
  const action = useAction(loaded.reload);
  const skill = loaded.data;
  return (
    <>
      <PageHeader title={id} actions={skill && <SkillSwitch skill={skill} action={action} />} />
      <Pending of={loaded} />
      <Progress of={action} />
      {skill && (
        <>
          <div className="dfs-block">
            <p>{skill.description}</p>
            <small>
              Begin a question with <code>/{skill.name}</code> to use it.
            </small>
          </div>
          <Section title="Instructions">
            <pre className="dfs-document">{skill.text}</pre>
          </Section>
          {skill.files.length > 1 && (
            <Section title="Files">
              <List label="Files">
                {skill.files.map((name) => (
                  <Row key={name} title={name} />
                ))}
              </List>
            </Section>
          )}
        </>
      )}
    </>
  );
}
