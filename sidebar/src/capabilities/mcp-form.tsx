import React, { useState } from 'react';
import { Buttons, Field, Form, TextButton } from '../ui/controls';
import { useAction, useLoad } from '../ui/hooks';
import { Empty, Progress } from '../ui/messages';

const NO_COMMANDS =
  'No command may be started from here. List those you allow under `server: {mcp_commands: [...]}` in your own `deerflow.yaml`, or add the server with `%deerflow mcp add`.';

function pairs(text: string, separator: string): Record<string, string> {
  const lines = text.split('\n').filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line, index) => {
      const at = line.indexOf(separator);
      // The line is not quoted, since it may hold a key.
      if (at < 1) throw new Error(`Line ${index + 1} needs a name, then \`${separator}\`, then a value.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    }),
  );
}

function words(line: string): string[] {
  return (line.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
}

export function McpForm({ onAdded, onCancel }: { onAdded: () => void; onCancel: () => void }) {
  const allowed = useLoad((api) => api.GET('/setup')).data?.mcp_commands;
  const [name, setName] = useState('');
  const [type, setType] = useState('http');
  const [where, setWhere] = useState('');
  const [extras, setExtras] = useState('');
  const action = useAction();
  const stdio = type === 'stdio';
  const barred = stdio && allowed?.length === 0;
  const add = () =>
    action.run(async (api) => {
      const [command, ...args] = words(where);
      const entry = stdio
        ? { command, args, env: pairs(extras, '=') }
        : { type, url: where.trim(), headers: pairs(extras, ':') };
      await api.POST('/mcp/servers', { body: { name: name.trim(), entry } });
      onAdded();
    });
  return (
    <Form label="New MCP server" onSubmit={add}>
      <Field label="Name" required autoFocus value={name} onChange={setName} />
      <Field
        label="Connection"
        value={type}
        onChange={setType}
        options={[
          ['http', 'HTTP'],
          ['sse', 'Server-sent events'],
          ['stdio', 'A command on this machine'],
        ]}
      />
      {barred ? (
        <Empty>{NO_COMMANDS}</Empty>
      ) : (
        <>
          <Field
            label={stdio ? 'Command' : 'URL'}
            type={stdio ? 'text' : 'url'}
            required
            hint={stdio ? `Allowed: ${allowed?.join(', ')}` : undefined}
            value={where}
            onChange={setWhere}
          />
          <Field
            label={stdio ? 'Environment' : 'Headers'}
            placeholder={stdio ? 'NAME=value' : 'Authorization: Bearer …'}
            hint="Optional. One a line."
            rows={2}
            value={extras}
            onChange={setExtras}
          />
        </>
      )}
      <Buttons>
        <TextButton primary type="submit" disabled={barred || !!action.busy}>
          Add
        </TextButton>
        <TextButton onClick={onCancel}>Cancel</TextButton>
      </Buttons>
      <Progress of={action} />
    </Form>
  );
}
