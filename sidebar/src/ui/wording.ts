import { Time } from '@jupyterlab/coreutils';
import type { Shape } from '../api/client';

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

export function bytes(size: number): string {
  if (size < 1024) return counted(size, 'byte');
  return size < 2 ** 20 ? `${Math.round(size / 1024)} KB` : `${Number((size / 2 ** 20).toFixed(1))} MB`;
}

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole} s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60
    ? `${minutes} min ${whole % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function ago(epochSeconds: number): string {
  return Time.formatHuman(new Date(epochSeconds * 1000), 'short');
}

export function moment(iso: string, timeZone: string): string {
  const parts = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
  return new Date(iso).toLocaleString([], { ...parts, hour: '2-digit', minute: '2-digit', timeZone });
}

export function cost(tokens: number, dollars: number | null): string {
  if (!tokens) return '';
  return facts(dollars ? `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}` : '', counted(tokens, 'token'));
}

export function spent(usage: Shape<'Spent'>): string {
  const text = cost(usage.input_tokens + usage.output_tokens, usage.cost);
  return text && usage.estimated ? `about ${text}` : text;
}

export function facts(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}
