import { PathExt } from '@jupyterlab/coreutils';
import { closeIcon, fileUploadIcon, HTMLSelect } from '@jupyterlab/ui-components';
import React, { useCallback, useRef, useState } from 'react';
import type { Shape } from '../api/client';
import { useHost, useNotebookPath } from '../host';
import { ask, pythonKernel, targetNotebook } from '../notebook/cells';
import { upload } from '../notebook/upload';
import { Check, FilePicker, IconButton, TextButton } from '../ui/controls';
import { useAction, useLoad } from '../ui/hooks';
import { Progress } from '../ui/messages';
import { baseName } from '../ui/wording';
import { type Attachment, identity, ofFiles, useDrops } from './attachments';
import { Prompt } from './prompt';

export function Composer({ setup }: { setup: Shape<'Setup'> | undefined }) {
  const host = useHost();
  const notebook = useNotebookPath();
  const [prompt, setPrompt] = useState('');
  const [attachments, setAttachments] = useState<Attachment[]>([]);
  const [picked, setPicked] = useState('');
  const [plan, setPlan] = useState(false);
  const action = useAction();
  const defaultModel = setup?.default;
  const models = useLoad((api) => api.GET('/models'), setup).data?.models ?? [];
  const model = models.some(({ name }) => name === picked && name !== defaultModel) ? picked : '';

  const attach = useCallback((items: Attachment[]) => {
    setAttachments((old) => [...new Map([...old, ...items].map((item) => [identity(item), item])).values()]);
  }, []);
  const area = useRef<HTMLDivElement>(null);
  const hovering = useDrops(area, attach);

  const ready = !!prompt.trim() && !action.busy;
  const send = async () => {
    const panel = await targetNotebook(host);
    await pythonKernel(panel); // before anything is uploaded
    const folder = PathExt.dirname(panel.context.localPath);
    const files: string[] = [];
    for (const item of attachments) {
      // Kept, so that sending again after a failure does not upload it twice.
      if (item.file) item.path ??= await upload(host.app.serviceManager.contents, folder, item.file);
      if (item.path) files.push(PathExt.relative(`/${folder}`, `/${item.path}`) || '.');
    }
    const variables = attachments.filter((item) => item.variable).map((item) => item.name);
    await ask(panel, { prompt, files, variables, model, plan });
    setPrompt('');
    setAttachments([]);
  };
  const submit = () => ready && action.run(send, attachments.some((item) => item.file) ? 'Uploading…' : ' ');

  return (
    <div ref={area} className="dfs-block">
      <div className="dfs-composer" data-hovering={hovering}>
        <Prompt
          text={prompt}
          readOnly={!!action.busy}
          onChange={setPrompt}
          onAttach={attach}
          onSend={submit}
        />
        {attachments.length > 0 && (
          <ul className="dfs-chips" aria-label="Attachments">
            {attachments.map((item) => (
              <li key={identity(item)} title={item.path ?? item.name}>
                <span>{item.name}</span>
                <IconButton
                  icon={closeIcon}
                  label={`Remove ${item.name}`}
                  onClick={() => setAttachments(attachments.filter((other) => other !== item))}
                />
              </li>
            ))}
          </ul>
        )}
        <div className="dfs-composer-bar">
          <FilePicker
            icon={fileUploadIcon}
            label="Attach files"
            multiple
            onPick={(files) => attach(ofFiles(files))}
          />
          <HTMLSelect
            aria-label="Model"
            title="Model"
            value={model || (defaultModel ?? '')}
            options={models.map(({ name, display_name }) => ({ value: name, label: display_name ?? name }))}
            onChange={(event) => setPicked(event.target.value)}
          />
          <TextButton primary title="Send (Shift+Enter)" disabled={!ready} onClick={submit}>
            Send
          </TextButton>
        </div>
      </div>
      <div className="dfs-composer-foot">
        <small title={notebook}>{notebook ? `In ${baseName(notebook)}` : 'Starts a new notebook'}</small>
        <Check label="Plan first" checked={plan} onChange={setPlan} />
      </div>
      <Progress of={action} />
    </div>
  );
}
