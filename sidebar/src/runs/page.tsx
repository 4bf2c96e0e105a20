import { URLExt } from '@jupyterlab/coreutils';
import { fileIcon, HTMLSelect, linkIcon, notebookIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { type Api, apiUrl, result, type Shape } from '../api/client';
import { useHost } from '../host';
import { insertCells, targetNotebook } from '../notebook/cells';
import { canOpen, openDocument, showCell } from '../notebook/documents';
import { Buttons, IconButton, TextButton } from '../ui/controls';
import { useAction, useLoad, useTick } from '../ui/hooks';
import { List, PageHeader, Row, Section } from '../ui/layout';
import { Dot, Notice, Pending, Progress, statusName, Text } from '../ui/messages';
import { baseName, bytes, facts, spent } from '../ui/wording';
import { useValue } from '../value';
import { Sanitised } from './answer';
import { Activity, elapsed, isLive, isWorkflow, useStop } from './card';
import { Timeline } from './timeline';

const FORMATS = [
  { value: 'ipynb', label: 'Notebook' },
  { value: 'html', label: 'Web page' },
  { value: 'md', label: 'Markdown' },
] as const;

function Outcomes({ run }: { run: Shape<'RunDetail'> }) {
  const host = useHost();
  const action = useAction();
  const [format, setFormat] = useState<(typeof FORMATS)[number]['value']>('ipynb');
  const [report, setReport] = useState<Shape<'Report'> | null>(null);
  const params = { path: { run_id: run.id } };
  const exportReport = async (api: Api) => {
    setReport(null);
    const written = await result(api.POST('/runs/{run_id}/export', { params, body: { format } }));
    setReport(written);
    if (canOpen(written.path)) await openDocument(host, written.path);
  };
  const insertCode = async (api: Api) => {
    const { cells } = await result(api.POST('/runs/{run_id}/code', { params }));
    if (!cells.length) throw new Error('This run ran no code.');
    insertCells(await targetNotebook(host), cells);
  };
  const verdict = report?.verified ? 'verified by running it again.' : 'not verified.';
  return (
    <>
      <Buttons>
        <TextButton
          primary
          disabled={!!action.busy}
          onClick={() => action.run(exportReport, 'Writing the report and checking it…')}
        >
          Export report
        </TextButton>
        <HTMLSelect
          aria-label="Report format"
          value={format}
          options={[...FORMATS]}
          onChange={(event) => setFormat(event.target.value as typeof format)}
        />
        <TextButton disabled={!!action.busy} onClick={() => action.run(insertCode, 'Collecting the code…')}>
          Insert code
        </TextButton>
      </Buttons>
      <Progress of={action} />
      {report && (
        <Notice level={report.verified ? 'success' : 'warning'}>
          {[`Wrote \`${report.path}\`, ${verdict}`, ...report.differences].join('\n')}
        </Notice>
      )}
    </>
  );
}

function Materials({ run }: { run: Shape<'RunDetail'> }) {
  const base = apiUrl(useHost().app.serviceManager.serverSettings);
  const address = ({ path, run_id }: Shape<'Artifact'>) =>
    `${base}/${URLExt.encodeParts(`threads/${run.thread_id}/artifacts/${path}`)}?run_id=${run_id}`;
  return (
    <>
      {run.files.length > 0 && (
        <Section title="Files">
          <List label="Files">
            {run.files.map((file) => (
              <Row
                key={file.path}
                icon={fileIcon}
                title={file.name}
                detail={bytes(file.size)}
                href={address(file)}
              />
            ))}
          </List>
        </Section>
      )}
      {run.sources.length > 0 && (
        <Section title="Sources">
          <List label="Sources">
            {run.sources.map(({ title, url, link }) => (
              <Row
                key={url}
                icon={link ? linkIcon : fileIcon}
                title={title || url}
                detail={url}
                href={link}
              />
            ))}
          </List>
        </Section>
      )}
    </>
  );
}

export function RunPage({ id }: { id: string }) {
  const host = useHost();
  const latest = useValue(host.feed.list)?.runs.find((run) => run.id === id);
  const loaded = useLoad(
    (api) => api.GET('/runs/{run_id}', { params: { path: { run_id: id } } }),
    [latest?.events, latest?.status],
  );
  const run = loaded.data && { ...loaded.data, ...latest };
  const stop = useStop(run);
  useTick(1000, !!run && isLive(run));
  const goToCell = run && canOpen(run.notebook) && (
    <IconButton
      icon={notebookIcon}
      label={`Show in ${baseName(run.notebook)}`}
      onClick={() => stop.action.run(() => showCell(host, run.notebook, run.cell))}
    />
  );
  const html = run && [run.answer_html, ...run.outputs_html].join('');
  return (
    <>
      <PageHeader
        title="Run"
        actions={
          <>
            {goToCell}
            {stop.button}
          </>
        }
      />
      <Pending of={loaded} />
      <Progress of={stop.action} />
      {run && (
        <>
          <div className="dfs-block">
            <p className="dfs-asked">
              <Text>{run.prompt}</Text>
            </p>
            <small>
              <Dot status={run.status} />{' '}
              {facts(
                statusName(run.status),
                run.status !== 'killed' && elapsed(run),
                run.model,
                spent(run.usage),
              )}
            </small>
            <Notice>{run.error}</Notice>
            {[...new Map(run.notes.map((note) => [note.text, note.level]))].map(([text, level]) => (
              <Notice key={text} level={level}>
                {text}
              </Notice>
            ))}
            <Activity run={run} />
            {['completed', 'limit'].includes(run.status) && !isWorkflow(run) && <Outcomes run={run} />}
          </div>
          {html && (
            <Section title="Answer">
              <Sanitised html={html} />
            </Section>
          )}
          <Materials run={run} />
          {run.timeline.length > 0 && (
            <Section title="Timeline">
              <Timeline run={run} />
            </Section>
          )}
        </>
      )}
    </>
  );
}
