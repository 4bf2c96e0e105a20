import { Button, HTMLSelect, type LabIcon } from '@jupyterlab/ui-components';
import React, { useId, useRef } from 'react';

type ButtonProps = React.ButtonHTMLAttributes<HTMLButtonElement>;

export function TextButton({ primary, ...others }: ButtonProps & { primary?: boolean }) {
  return <Button type="button" className={`dfs-button ${primary ? 'dfs-primary' : ''}`} {...others} />;
}

export function IconButton({ icon, label, ...others }: ButtonProps & { icon: LabIcon; label: string }) {
  return (
    <Button type="button" minimal className="dfs-icon-button" title={label} aria-label={label} {...others}>
      <icon.react tag="span" elementPosition="center" width="16px" height="16px" />
    </Button>
  );
}

interface PickerProps {
  icon: LabIcon;
  label: string;
  accept?: string;
  multiple?: boolean;
  disabled?: boolean;
  onPick: (files: File[]) => void;
}

export function FilePicker({ accept, multiple, onPick, ...button }: PickerProps) {
  const input = useRef<HTMLInputElement>(null);
  const picked = ({ target }: React.ChangeEvent<HTMLInputElement>) => {
    const files = [...(target.files ?? [])];
    target.value = ''; // so that the same file can be picked again
    if (files.length) onPick(files);
  };
  return (
    <>
      <IconButton {...button} onClick={() => input.current?.click()} />
      <input ref={input} type="file" hidden accept={accept} multiple={multiple} onChange={picked} />
    </>
  );
}

interface ToggleProps {
  label: string;
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
}

/** JupyterLab's switch is a Lumino widget; this is its markup, which takes its style. */
export function Switch({ label, checked, disabled, onChange }: ToggleProps) {
  return (
    <button
      type="button"
      role="switch"
      className="jp-switch"
      aria-label={label}
      aria-checked={checked}
      disabled={disabled}
      onClick={() => onChange(!checked)}
    >
      <div className="jp-switch-track" aria-hidden="true" />
    </button>
  );
}

export function Check({ label, onChange, ...others }: ToggleProps) {
  return (
    <label className="dfs-check">
      <input type="checkbox" {...others} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: string;
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a menu: each value with its label. */
  options?: [string, string][];
  type?: string;
  placeholder?: string;
  required?: boolean;
  autoFocus?: boolean;
  autoComplete?: string;
}

export function Field({ label, hint, rows, options, onChange, ...others }: FieldProps) {
  const id = useId();
  const common = {
    id,
    'aria-describedby': hint ? `${id}-hint` : undefined,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
    ...others,
  };
  return (
    <div className="dfs-field">
      <label htmlFor={id}>{label}</label>
      {options ? (
        <HTMLSelect {...common} options={options.map(([value, label]) => ({ value, label }))} />
      ) : rows ? (
        <textarea className="dfs-input" rows={rows} {...common} />
      ) : (
        <input className="dfs-input" spellCheck={false} autoComplete="off" {...common} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Form(props: { label: string; onSubmit: () => void; children: React.ReactNode }) {
  const submit = (event: React.FormEvent) => {
    event.preventDefault();
    props.onSubmit();
  };
  return (
    <form className="dfs-block" aria-label={props.label} onSubmit={submit}>
      {props.children}
    </form>
  );
}

export function Buttons({ children }: { children: React.ReactNode }) {
  return <div className="dfs-buttons">{children}</div>;
}
