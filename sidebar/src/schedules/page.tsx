import { deleteIcon, notebookIcon } from '@jupyterlab/ui-components';
import React from 'react';
import type { Api, Shape } from '../api/client';
import { useHost } from '../host';
import { openDocument } from '../notebook/documents';
import { Buttons, IconButton, TextButton } from '../ui/controls';
import { confirmed } from '../ui/dialogs';
import { useAction, useLoad, useTick } from '../ui/hooks';
import { List, PageHeader, Row, Section } from '../ui/layout';
import { Dot, Empty, Notice, Pending, Progress, statusName, Text } from '../ui/messages';
import { cost, counted, facts, moment } from '../ui/wording';
import { outlook, PauseSwitch } from './view';

const REFRESH_MS = 2000;
const CAUSES = { schedule: '', 'catch-up': 'caught up', manual: 'started by hand' };

function Firing({ firing, timezone }: { firing: Shape<'FiringInfo'>; timezone: string }) {
  const host = useHost();
  const action = useAction();
  const { status, report, verified, run_ids, thread_id } = firing;
  const open = () =>
    run_ids.length > 1 && thread_id
      ? host.navigation.open('thread', thread_id)
      : host.navigation.open('run', run_ids[0]);
  const checked = verified !== null && (verified ? 'verified' : 'not verified');
  return (
    <Row
      lead={<Dot status={status} />}
      title={moment(firing.due, timezone)}
      detail={facts(statusName(status), checked, CAUSES[firing.cause], cost(firing.tokens, firing.cost))}
      onOpen={run_ids.length ? open : undefined}
      actions={
        report && (
          <IconButton
            icon={notebookIcon}
            label="Open report"
            onClick={() => action.run(() => openDocument(host, report))}
          />
        )
      }
    >
      <Notice>{firing.error}</Notice>
      <Notice level="info">{firing.notes.join('\n')}</Notice>
      <Progress of={action} />
    </Row>
  );
}

function readable(limit: string): string {
  const tokens = /^(\d+)tokens$/.exec(limit);
  return tokens ? counted(Number(tokens[1]), 'token') : limit.replace(/(?<=\d)(?=[a-z])/, ' ');
}

function Details({ schedule }: { schedule: Shape<'ScheduleInfo'> }) {
  const rows = {
    When: facts(schedule.when, !schedule.when.includes(schedule.timezone) && schedule.timezone),
    Status: outlook(schedule),
    Notebook: schedule.notebook,
    Files: schedule.files.join(', '),
    Model: schedule.model,
    Budget: facts(...schedule.budget.split('+').map(readable)),
    Options: facts(
      schedule.continuing && 'continues one thread',
      schedule.reuse_code && 'reuses its code',
      schedule.web && 'uses the web',
      schedule.network && 'code has the network',
    ),
    'Sent to': schedule.deliver,
    Reports: schedule.reports,
  };
  return (
    <dl className="dfs-facts">
      {Object.entries(rows).map(
        ([name, value]) =>
          value && (
            <React.Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </React.Fragment>
          ),
      )}
    </dl>
  );
}

export function SchedulePage({ id }: { id: string }) {
  const { navigation } = useHost();
  const params = { path: { schedule: id } };
  const loaded = useLoad((api) => api.GET('/schedules/{schedule}', { params }), useTick(REFRESH_MS));
  const schedule = loaded.data;
  const history = useLoad((api) => api.GET('/schedules/{schedule}/history', { params }), schedule?.last);
  const action = useAction(loaded.reload);
  const remove = async (api: Api) => {
    const warning = `Delete "${schedule?.name}"? A run under way is stopped. Its reports and threads are kept.`;
    if (!(await confirmed('Delete schedule', warning))) return;
    await api.DELETE('/schedules/{schedule}', { params });
    navigation.back();
  };
  const runNow = (api: Api) => api.POST('/schedules/{schedule}/run', { params }).then(history.reload);
  const tools = schedule && (
    <>
      <IconButton icon={deleteIcon} label="Delete schedule" onClick={() => action.run(remove)} />
      <PauseSwitch schedule={schedule} action={action} />
    </>
  );
  return (
    <>
      <PageHeader title={schedule?.name ?? 'Schedule'} actions={tools} />
      <Pending of={loaded} />
      {schedule && (
        <>
          <div className="dfs-block">
            {schedule.prompt && (
              <p className="dfs-asked">
                <Text>{schedule.prompt}</Text>
              </p>
            )}
            <Details schedule={schedule} />
            <Notice level="warning">{schedule.paused_because}</Notice>
            <Buttons>
              <TextButton disabled={!!action.busy} onClick={() => action.run(runNow)}>
                Run now
              </TextButton>
            </Buttons>
            <Progress of={action} />
          </div>
          <Section title="History">
            <Pending of={history} />
            {history.data?.firings.length === 0 && <Empty>It has not run yet.</Empty>}
            <List label="History">
              {history.data?.firings.map((firing) => (
                <Firing key={firing.id} firing={firing} timezone={schedule.timezone} />
              ))}
            </List>
          </Section>
        </>
      )}
    </>
  );
}
