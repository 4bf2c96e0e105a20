import React, { useState } from 'react';
import { type Api, result, type Shape } from '../api/client';
import { Buttons, Field, Form, TextButton } from '../ui/controls';
import { type Loaded, useAction } from '../ui/hooks';
import { Notice, Progress, Text } from '../ui/messages';

interface Props {
  /** What is saved already. */
  setup?: Shape<'Setup'>;
  onSaved: () => void;
  onCancel?: () => void;
}

/** The key only ever goes to the server. */
export function ModelForm({ setup, onSaved, onCancel }: Props) {
  const [where, setWhere] = useState('endpoint');
  const [url, setUrl] = useState(setup?.base_url ?? '');
  const [model, setModel] = useState('');
  const [key, setKey] = useState('');
  const [trial, setTrial] = useState<Shape<'Trial'> | null>(null);
  const action = useAction();
  const local = where === 'local';
  const body = local
    ? { model: 'local' }
    : { model: model.trim(), base_url: url.trim() || null, api_key: key.trim() || null };
  const attempt = (work: (api: Api) => Promise<void>) => {
    setTrial(null);
    return action.run(
      work,
      local ? 'Starting the model. The first time, it is downloaded…' : 'Trying the model…',
    );
  };
  const test = () => attempt(async (api) => setTrial(await result(api.POST('/models/test', { body }))));
  const save = () =>
    attempt(async (api) => {
      await api.POST('/models', { body });
      setKey('');
      onSaved();
    });
  const disabled = !body.model || !!action.busy;
  const keeps = setup?.has_key && url === setup.base_url;
  return (
    <Form label="Model set-up" onSubmit={save}>
      <Field
        label="Runs on"
        value={where}
        onChange={setWhere}
        options={[
          ['endpoint', 'An OpenAI-compatible endpoint'],
          ['local', 'This machine'],
        ]}
        hint={local ? 'A small model that needs no key. It is downloaded on first use.' : undefined}
      />
      {!local && (
        <>
          <Field
            label="Base URL"
            type="url"
            placeholder="https://api.openai.com/v1"
            value={url}
            onChange={setUrl}
          />
          <Field label="Model name" required value={model} onChange={setModel} />
          <Field
            label="API key"
            type="password"
            autoComplete="new-password"
            placeholder={keeps ? 'Leave empty to keep the saved key' : ''}
            hint="Saved where only you can read it, and never shown again."
            value={key}
            onChange={setKey}
          />
        </>
      )}
      <Buttons>
        <TextButton primary type="submit" disabled={disabled}>
          Save
        </TextButton>
        <TextButton disabled={disabled} onClick={test}>
          Test connection
        </TextButton>
        {onCancel && <TextButton onClick={onCancel}>Cancel</TextButton>}
      </Buttons>
      <Progress of={action} />
      <Notice level={trial?.ok ? 'success' : 'error'}>{trial?.message}</Notice>
    </Form>
  );
}

/** Settings found in the notebook's folder, which may have been cloned from anyone. */
export function Trust({ setup }: { setup: Loaded<Shape<'Setup'>> }) {
  const action = useAction(setup.reload);
  if (!setup.data?.unapproved) return null;
  const { folder, lines, digest } = setup.data.unapproved;
  const decide = (approve: boolean) =>
    action.run((api) => api.POST('/setup/trust', { body: { digest, approve } }));
  return (
    <div className="dfs-block">
      <div className="dfs-question">
        <p>
          <Text>{`The settings in \`${folder === '.' ? '/' : folder}\` take effect only if you approve them.`}</Text>
        </p>
        <pre>{lines.join('\n')}</pre>
        <Buttons>
          <TextButton primary onClick={() => decide(true)}>
            Approve settings
          </TextButton>
          <TextButton onClick={() => decide(false)}>Ignore</TextButton>
        </Buttons>
        <Progress of={action} />
      </div>
    </div>
  );
}
