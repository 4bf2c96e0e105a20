import { caretDownIcon, caretLeftIcon, caretRightIcon, type LabIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';
import { useHost } from '../host';
import { IconButton } from './controls';

interface Titled {
  title: string;
  actions?: React.ReactNode;
  children?: React.ReactNode;
}

export function Section({ title, actions, children }: Titled) {
  const [open, setOpen] = useState(true);
  const caret = open ? caretDownIcon : caretRightIcon;
  return (
    <section className="dfs-section" aria-label={title}>
      <header>
        <h3>
          <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
            <caret.react tag="span" elementPosition="center" width="18px" />
            {title}
          </button>
        </h3>
        {open && actions}
      </header>
      <div hidden={!open}>{children}</div>
    </section>
  );
}

export function PageHeader({ title, actions }: Titled) {
  return (
    <header className="dfs-page-header">
      <IconButton icon={caretLeftIcon} label="Back" onClick={useHost().navigation.back} />
      <h2 title={title}>{title}</h2>
      {actions}
    </header>
  );
}

interface RowProps extends Titled {
  icon?: LabIcon;
  lead?: React.ReactNode;
  detail?: string;
  /** Shown on hover and focus only, unlike `actions`. */
  tools?: React.ReactNode;
  wrap?: boolean;
  onOpen?: () => void;
  href?: string | null;
}

export function Row({ title, detail, icon, lead, tools, actions, wrap, onOpen, href, children }: RowProps) {
  // Jupyter serves a file only to a request that says it came from Jupyter's own page.
  const ownFile = href?.startsWith(`${location.origin}/`);
  const content = (
    <>
      {icon ? <icon.react tag="span" className="dfs-row-icon" width="16px" height="16px" /> : lead}
      <span className={`dfs-row-text ${wrap ? 'dfs-wrap' : ''}`}>
        <span title={title}>{title}</span>
        {detail && <small title={detail}>{detail}</small>}
      </span>
    </>
  );
  return (
    <li>
      <div className="dfs-row">
        {href ? (
          <a className="dfs-row-main" href={href} target="_blank" rel={ownFile ? 'noopener' : 'noreferrer'}>
            {content}
          </a>
        ) : onOpen ? (
          <button type="button" className="dfs-row-main" onClick={onOpen}>
            {content}
          </button>
        ) : (
          <div className="dfs-row-main">{content}</div>
        )}
        {tools && <span className="dfs-row-tools">{tools}</span>}
        {actions}
      </div>
      {children}
    </li>
  );
}

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** The arrow keys move between its rows. */
export function List({ label, children }: { label: string; children: React.ReactNode }) {
  const move = (event: React.KeyboardEvent) => {
    const rows = [...event.currentTarget.querySelectorAll<HTMLElement>(':is(a, button).dfs-row-main')];
    const [index, step] = [rows.indexOf(event.target as HTMLElement), STEPS[event.key]];
    if (index < 0 || !step) return;
    event.preventDefault();
    rows[index + step]?.focus();
  };
  return (
    <ul className="dfs-list" aria-label={label} onKeyDown={move}>
      {children}
    </ul>
  );
}
