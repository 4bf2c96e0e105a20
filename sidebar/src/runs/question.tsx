import React, { useState } from 'react';
import type { Shape } from '../api/client';
import { Buttons, Field, TextButton } from '../ui/controls';
import { useAction } from '../ui/hooks';
import { Progress, Text } from '../ui/messages';

/** A plan to approve, a question to answer or a step to allow. It reaches the run even in a busy kernel. */
export function Question({ runId, question }: { runId: string; question: Shape<'OpenQuestion'> }) {
  const { id, kind, text, choices } = question;
  const [draft, setDraft] = useState(kind === 'plan' ? text : '');
  const [sent, setSent] = useState(false);
  const action = useAction();
  const respond = (reply: string | null) =>
    action.run(async (api) => {
      const params = { path: { run_id: runId } };
      await api.POST('/runs/{run_id}/respond', { params, body: { reply, question_id: id } });
      setSent(true);
    });

  const written = draft.trim();
  const replies = {
    plan: [
      ['Approve', written === text.trim() ? '' : written],
      ['Reject', null],
    ],
    question: [
      ['Send', written],
      ...[...new Set(choices)].map((choice) => [choice, choice]),
      ['You decide', null],
    ],
    approval: [
      ['Approve', ''],
      ['Refuse', null],
    ],
  }[kind] as [string, string | null][];
  const lacking = kind !== 'approval' && !written;

  return (
    <div className="dfs-question">
      {kind === 'plan' ? (
        <Field label="The plan. Edit it if you like." rows={6} value={draft} onChange={setDraft} />
      ) : (
        <p>
          <Text>{text}</Text>
        </p>
      )}
      {kind === 'question' && <Field label="Your answer" rows={2} value={draft} onChange={setDraft} />}
      <Buttons>
        {replies.map(([label, reply], index) => (
          <TextButton
            key={`${label} ${reply === label}`}
            primary={index === 0}
            disabled={sent || !!action.busy || (index === 0 && lacking)}
            onClick={() => respond(reply)}
          >
            {label}
          </TextButton>
        ))}
      </Buttons>
      <Progress of={action} />
    </div>
  );
}
