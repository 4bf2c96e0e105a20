import React from 'react';
import { ModelForm, Trust } from '../capabilities/setup';
import { useHost, useNotebookPath } from '../host';
import { RunCards } from '../runs/card';
import { useLoad } from '../ui/hooks';
import { Section } from '../ui/layout';
import { Empty, Notice, Pending } from '../ui/messages';
import { useValue } from '../value';
import { Composer } from './composer';

const RUNS_SHOWN = 5;

export function AskView() {
  const notebook = useNotebookPath();
  const setup = useLoad((api) => api.GET('/setup'));
  const every = useValue(useHost().feed.list)?.runs ?? [];
  const runs = every.filter((run) => notebook && run.notebook === notebook).slice(0, RUNS_SHOWN);
  const firstTime = setup.data?.default === null && !setup.data.unapproved;
  return (
    <>
      {setup.error && <Pending of={setup} />}
      <Trust setup={setup} />
      {firstTime && (
        <>
          <Empty title="Set up a model">
            DeerFlow works with any OpenAI-compatible endpoint, or with a small model on this machine.
          </Empty>
          <ModelForm onSaved={setup.reload} />
        </>
      )}
      <div hidden={firstTime}>
        {!setup.data?.unapproved && <Notice level="warning">{setup.data?.problem}</Notice>}
        <Composer setup={setup.data} />
        {runs.length > 0 ? (
          <Section title="In this notebook">
            <RunCards runs={runs} />
          </Section>
        ) : (
          <Empty title="Answers you can check">
            {
              'Each question becomes a `%%deerflow` cell, so the notebook stays the record. Drop files on the box to attach them, and press Shift+Enter to send.'
            }
          </Empty>
        )}
      </div>
    </>
  );
}
