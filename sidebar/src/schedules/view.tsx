import { addIcon } from '@jupyterlab/ui-components';
import React from 'react';
import type { Shape } from '../api/client';
import { useHost } from '../host';
import { IconButton, Switch } from '../ui/controls';
import { type Action, useAction, useLoad, useTick } from '../ui/hooks';
import { List, Row, Section } from '../ui/layout';
import { Dot, Empty, Notice, Pending, Progress, statusName } from '../ui/messages';
import { facts, moment } from '../ui/wording';

const REFRESH_MS = 5000;

export function outlook({ status, next, timezone }: Shape<'ScheduleInfo'>): string {
  return status === 'active' && next ? `Next ${moment(next, timezone)}` : statusName(status);
}

export function PauseSwitch({ schedule, action }: { schedule: Shape<'ScheduleInfo'>; action: Action }) {
  if (schedule.status === 'finished') return null;
  const params = { path: { schedule: schedule.id } };
  const set = (on: boolean) =>
    action.run((api) =>
      api.POST(on ? '/schedules/{schedule}/resume' : '/schedules/{schedule}/pause', { params }),
    );
  return (
    <Switch label={`Keep ${schedule.name} active`} checked={schedule.status === 'active'} onChange={set} />
  );
}

export function SchedulesView() {
  const { navigation } = useHost();
  const loaded = useLoad((api) => api.GET('/schedules'), useTick(REFRESH_MS));
  const action = useAction(loaded.reload);
  const schedules = loaded.data?.schedules;
  const add = (
    <IconButton icon={addIcon} label="New schedule" onClick={() => navigation.open('new-schedule')} />
  );
  return (
    <Section title="Schedules" actions={add}>
      <Pending of={loaded} />
      <Progress of={action} />
      {schedules?.some(({ status }) => status === 'active') && !loaded.data?.scheduler_running && (
        <Notice level="warning">
          {'No scheduler is running, so nothing will start. `deerflow-nb serve` runs one.'}
        </Notice>
      )}
      {schedules?.length === 0 && (
        <Empty title="No schedules yet">
          Use the + above to ask a question or run a notebook at set times. Each run leaves a dated report.
        </Empty>
      )}
      <List label="Schedules">
        {schedules?.map((schedule) => (
          <Row
            key={schedule.id}
            lead={<Dot status={schedule.last?.status ?? 'not run yet'} />}
            title={schedule.name}
            detail={facts(outlook(schedule), schedule.paused_because)}
            actions={<PauseSwitch schedule={schedule} action={action} />}
            onOpen={() => navigation.open('schedule', schedule.id)}
          />
        ))}
      </List>
    </Section>
  );
}
