import { PathExt } from '@jupyterlab/coreutils';
import React, { useState } from 'react';
import { type Api, result } from '../api/client';
import { useHost, useNotebookPath } from '../host';
import { Buttons, Check, Field, Form, TextButton } from '../ui/controls';
import { confirmed } from '../ui/dialogs';
import { useAction } from '../ui/hooks';
import { PageHeader } from '../ui/layout';
import { Progress } from '../ui/messages';
import { baseName } from '../ui/wording';
import { initialTiming, TimingFields, whenOf } from './timing';

export function NewSchedulePage() {
  const { navigation, notebooks } = useHost();
  const notebook = useNotebookPath();
  const [texts, setTexts] = useState({
    what: 'prompt',
    name: '',
    prompt: '',
    files: '',
    budget: '',
    deliver: '',
  });
  const [flags, setFlags] = useState({ continuing: false, reuse_code: false, web: false });
  const [timing, setTiming] = useState(initialTiming);
  const action = useAction();
  const text = (name: keyof typeof texts) => ({
    value: texts[name],
    onChange: (value: string) => setTexts({ ...texts, [name]: value }),
  });
  const flag = (name: keyof typeof flags) => ({
    checked: flags[name],
    onChange: (checked: boolean) => setFlags({ ...flags, [name]: checked }),
  });
  const ofNotebook = !!notebook && texts.what === 'notebook';

  const create = async (api: Api) => {
    const name = texts.name.trim();
    const { schedules } = await result(api.GET('/schedules'));
    const warning = `There is a schedule called "${name}". If it is in this folder, it will be replaced.`;
    if (
      schedules.some((other) => other.name === name) &&
      !(await confirmed('Same name', warning, 'Continue'))
    )
      return;
    if (ofNotebook) await notebooks.currentWidget?.context.save(); // the scheduler reads the file
    const lines = texts.files.split('\n').flatMap((line) => line.trim() || []);
    const files = lines.map((line) => PathExt.join(PathExt.dirname(notebook), line));
    const body = {
      ...(ofNotebook ? { notebook } : { prompt: texts.prompt, files, continuing: flags.continuing }),
      ...whenOf(timing),
      name,
      reuse_code: flags.reuse_code,
      web: flags.web || null,
      budget: texts.budget.trim() || null,
      deliver: texts.deliver.trim() || null,
    };
    const { id } = await result(api.POST('/schedules', { body }));
    navigation.back();
    navigation.open('schedule', id);
  };

  const kinds: [string, string][] = [
    ['prompt', 'A question'],
    ['notebook', baseName(notebook)],
  ];
  return (
    <>
      <PageHeader title="New schedule" />
      <Form label="New schedule" onSubmit={() => action.run(create)}>
        <Field label="Name" required {...text('name')} />
        {notebook && <Field label="What to run" options={kinds} {...text('what')} />}
        {!ofNotebook && (
          <>
            <Field label="Question" rows={3} required {...text('prompt')} />
            <Field
              label="Files"
              rows={1}
              placeholder="data/sales.csv"
              hint="Optional. One a line, from the notebook's folder."
              {...text('files')}
            />
          </>
        )}
        <TimingFields timing={timing} onChange={setTiming} />
        <Field label="Budget for each run" placeholder="0.50usd, 50000tokens or 5min" {...text('budget')} />
        <Field label="Send to a chat" placeholder="slack:C0123456789" hint="Optional." {...text('deliver')} />
        <Check label="Reuse the code, with no model" {...flag('reuse_code')} />
        {!ofNotebook && <Check label="Continue one thread" {...flag('continuing')} />}
        <Check label="Use the web without asking" {...flag('web')} />
        <Buttons>
          <TextButton primary type="submit" disabled={!!action.busy}>
            Create
          </TextButton>
          <TextButton onClick={navigation.back}>Cancel</TextButton>
        </Buttons>
        <Progress of={action} />
      </Form>
    </>
  );
}
