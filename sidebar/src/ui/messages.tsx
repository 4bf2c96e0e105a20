import React from 'react';
import type { Action, Loaded } from './hooks';

/** Plain text, with what stands in backticks set as code. */
export function Text({ children }: { children: string }) {
  const parts = children.split(/`([^`\n]+)`/);
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

type Level = 'info' | 'success' | 'warning' | 'error';

export function Notice({ level = 'error', children }: { level?: Level; children?: string }) {
  return children ? (
    <p className={`dfs-notice dfs-${level}`} role={level === 'error' ? 'alert' : 'status'}>
      <Text>{children}</Text>
    </p>
  ) : null;
}

export function Progress({ of }: { of: Action }) {
  return of.error ? <Notice>{of.error}</Notice> : <Notice level="info">{of.busy.trim()}</Notice>;
}

/** What stands in for data that has not come, or could not. */
export function Pending({ of }: { of: Loaded<unknown> }) {
  if (!of.error) return of.data ? null : <p className="dfs-empty dfs-loading">Loading…</p>;
  return (
    <p className="dfs-notice dfs-error" role="alert">
      <Text>{of.error}</Text>{' '}
      <button type="button" className="dfs-link" onClick={of.reload}>
        Try again
      </button>
    </p>
  );
}

export function Empty({ title, children }: { title?: string; children: string }) {
  return (
    <div className={`dfs-empty ${title ? 'dfs-placeholder' : ''}`}>
      {title && <h3>{title}</h3>}
      <Text>{children}</Text>
    </div>
  );
}

const STATUSES: Record<string, string> = {
  running: 'Working',
  waiting: 'Waiting for you',
  completed: 'Done',
  limit: 'Reached its limit',
  killed: 'Interrupted',
};

export function statusName(status: string): string {
  return STATUSES[status] ?? status.charAt(0).toUpperCase() + status.slice(1);
}

export function Dot({ status }: { status: string }) {
  const name = statusName(status);
  return <span className="dfs-dot" data-status={status} role="img" aria-label={name} title={name} />;
}
