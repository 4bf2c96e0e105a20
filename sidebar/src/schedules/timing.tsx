import React from 'react';
import { Field } from '../ui/controls';
import { useDebounced, useLoad } from '../ui/hooks';
import { Notice } from '../ui/messages';
import { moment } from '../ui/wording';

const TYPING_MS = 400;
const REPEATS: [string, string][] = [
  ['* * *', 'Every day'],
  ['* * 1-5', 'Every weekday'],
  ['* * 1', 'Every Monday'],
  ['1 * *', 'On the 1st of each month'],
  ['once', 'Once'],
  ['cron', 'On a cron expression'],
];

export interface Timing {
  /** The last three fields of a cron expression, or `once` or `cron`. */
  repeat: string;
  time: string;
  at: string;
  cron: string;
  timezone: string;
}

export function initialTiming(): Timing {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return { repeat: '* * 1', time: '09:00', at: '', cron: '0 9 * * 1', timezone };
}

/** As the server takes it. Null while a part is missing. */
export function whenOf({ repeat, time, at, cron, timezone }: Timing) {
  if (repeat === 'once') return at ? { at, timezone } : null;
  if (repeat === 'cron') return cron.trim() ? { cron: cron.trim(), timezone } : null;
  const [hour, minute] = time.split(':').map(Number);
  return time ? { cron: `${minute} ${hour} ${repeat}`, timezone } : null;
}

function Preview({ timing }: { timing: Timing }) {
  const query = whenOf(useDebounced(timing, TYPING_MS));
  const { data, error } = useLoad(
    async (api) => (query ? api.GET('/schedules/preview', { params: { query } }) : { data: undefined }),
    query,
  );
  if (error) return <Notice level="warning">{error}</Notice>;
  return (
    data && (
      <div className="dfs-preview" role="status">
        {data.when}
        <ol aria-label="Next times">
          {data.times.map((time) => (
            <li key={time}>{moment(time, data.timezone)}</li>
          ))}
        </ol>
      </div>
    )
  );
}

export function TimingFields({ timing, onChange }: { timing: Timing; onChange: (timing: Timing) => void }) {
  const bound = (name: keyof Timing) => ({
    value: timing[name],
    onChange: (value: string) => onChange({ ...timing, [name]: value }),
  });
  const zones = [...new Set([initialTiming().timezone, 'UTC', ...Intl.supportedValuesOf('timeZone')])];
  return (
    <>
      <Field label="Repeat" options={REPEATS} {...bound('repeat')} />
      {timing.repeat === 'once' ? (
        <Field label="Date and time" type="datetime-local" required {...bound('at')} />
      ) : timing.repeat === 'cron' ? (
        <Field label="Cron expression" hint="Minute, hour, day, month, weekday" required {...bound('cron')} />
      ) : (
        <Field label="Time of day" type="time" required {...bound('time')} />
      )}
      <Field label="Time zone" options={zones.map((zone) => [zone, zone])} {...bound('timezone')} />
      <Preview timing={timing} />
    </>
  );
}
