import { addIcon, deleteIcon, refreshIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { type Api, result, type Shape } from '../api/client';
import { IconButton, Switch } from '../ui/controls';
import { confirmed } from '../ui/dialogs';
import { useAction, useLoad } from '../ui/hooks';
import { List, Row, Section } from '../ui/layout';
import { Empty, Notice, Pending, Progress } from '../ui/messages';
import { counted, facts } from '../ui/wording';
import { McpForm } from './mcp-form';

function Server({ listed, reload }: { listed: Shape<'McpServerInfo'>; reload: () => void }) {
  const [tested, setTested] = useState<Shape<'McpServerInfo'> | null>(null);
  const [open, setOpen] = useState(false);
  const action = useAction(reload);
  const { tools, problem } = tested ?? listed;
  const params = { path: { name: listed.name } };
  const test = () =>
    action.run(async (api) => {
      setTested(await result(api.POST('/mcp/servers/{name}/test', { params })));
      setOpen(true);
    }, 'Connecting…');
  const remove = async (api: Api) => {
    if (!(await confirmed('Remove MCP server', `Remove "${listed.name}" and its settings?`, 'Remove')))
      return;
    await api.DELETE('/mcp/servers/{name}', { params });
  };
  const set = (enabled: boolean) =>
    action.run((api) => api.PATCH('/mcp/servers/{name}', { params, body: { enabled } }));
  return (
    <Row
      title={listed.name}
      detail={facts(tools && counted(tools.length, 'tool'), listed.description || listed.where)}
      onOpen={tools ? () => setOpen(!open) : test}
      tools={
        <>
          <IconButton icon={refreshIcon} label="Test" disabled={!!action.busy} onClick={test} />
          {listed.own && <IconButton icon={deleteIcon} label="Remove" onClick={() => action.run(remove)} />}
        </>
      }
      actions={<Switch label={`Use ${listed.name}`} checked={listed.enabled} onChange={set} />}
    >
      <Progress of={action} />
      <Notice>{problem}</Notice>
      {open && tools && (
        <div className="dfs-tools">
          <List label={`Tools of ${listed.name}`}>
            {tools.map(({ name, description, asks }) => (
              <Row key={name} title={name} detail={facts(asks && 'Asks first', description)} />
            ))}
          </List>
        </div>
      )}
    </Row>
  );
}

export function McpServers() {
  const loaded = useLoad((api) => api.GET('/mcp'));
  const [adding, setAdding] = useState(false);
  const added = () => {
    setAdding(false);
    loaded.reload();
  };
  const add = <IconButton icon={addIcon} label="Add an MCP server" onClick={() => setAdding(true)} />;
  return (
    <Section title="MCP servers" actions={add}>
      <Pending of={loaded} />
      {adding && <McpForm onAdded={added} onCancel={() => setAdding(false)} />}
      {!adding && loaded.data?.servers.length === 0 && (
        <Empty>
          None yet. An MCP server gives the agent more tools, such as a database or an issue tracker.
        </Empty>
      )}
      <List label="MCP servers">
        {loaded.data?.servers.map((server) => (
          <Server key={`${server.name} ${server.where}`} listed={server} reload={loaded.reload} />
        ))}
      </List>
    </Section>
  );
}
