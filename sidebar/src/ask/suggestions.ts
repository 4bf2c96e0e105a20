/** What the composer offers for the word at the caret. */

import { PathExt } from '@jupyterlab/coreutils';
import type { Contents } from '@jupyterlab/services';
import type { Shape } from '../api/client';
import type { Variable } from '../notebook/variables';
import type { Attachment } from './attachments';

const MOST = 30;

export interface Word {
  start: number;
  /** Empty for a plain word, which is completed only where it clearly begins a name. */
  trigger: '' | '/' | '@' | '`';
  text: string;
}

export interface Suggestion {
  kind: 'variable' | 'file' | 'folder' | 'skill';
  label: string;
  detail: string;
  insert: string;
  attach?: Attachment;
}

export interface Known {
  skills: Shape<'SkillList'>['skills'];
  variables: Variable[];
  /** What is in the folder that the word names. */
  entries: Contents.IModel[];
}

export function wordAt(text: string, caret: number): Word | null {
  const before = text.slice(0, caret);
  const found = (trigger: Word['trigger'], word: string) => ({
    start: caret - word.length - trigger.length,
    trigger,
    text: word,
  });
  const line = before.slice(before.lastIndexOf('\n') + 1).slice(-300);
  const skill = /^\s*\/([\w-]*)$/.exec(before);
  if (skill) return found('/', skill[1] ?? '');
  const pieces = line.split('`');
  if (pieces.length % 2 === 0) return line.startsWith('```') ? null : found('`', pieces.at(-1) ?? '');
  const mention = /(?:^|[\s(])@([^\s@`]*)$/.exec(line);
  if (mention) return found('@', mention[1] ?? '');
  const plain = /(?:^|[\s(])([\p{L}_][\p{L}\p{N}_./-]+)$/u.exec(line);
  return plain && found('', plain[1] ?? '');
}

export function folderOf(word: Word | null): string {
  return word?.text.slice(0, word.text.lastIndexOf('/') + 1) ?? '';
}

function ofVariable([name, summary, isData]: Variable): Suggestion {
  // Naming a variable sends it only if it is data.
  const attach: Attachment | undefined = isData ? undefined : { name, variable: true };
  return { kind: 'variable', label: name, detail: summary, insert: `\`${name}\` `, attach };
}

function ofEntry({ name, path, type }: Contents.IModel, folder: string): Suggestion {
  if (type === 'directory') return { kind: 'folder', label: name, detail: '', insert: `\`${folder}${name}/` };
  const detail = PathExt.extname(name).slice(1).toUpperCase();
  return { kind: 'file', label: name, detail, insert: `\`${name}\` `, attach: { name, path } };
}

function everything(word: Word, { skills, variables, entries }: Known): Suggestion[] {
  if (word.trigger === '/') {
    const usable = skills.filter((skill) => skill.enabled);
    return usable.map(({ name, description }) => ({
      kind: 'skill',
      label: name,
      detail: description,
      insert: `/${name} `,
    }));
  }
  const folder = folderOf(word);
  const offered = folder ? [] : variables.filter(([, , isData]) => isData || word.trigger);
  return [...offered.map(ofVariable), ...entries.map((entry) => ofEntry(entry, folder))];
}

export function suggestions(word: Word | null, known: Known): Suggestion[] {
  if (!word) return [];
  const typed = word.text.slice(folderOf(word).length).toLowerCase();
  const place = (item: Suggestion) => item.label.toLowerCase().indexOf(typed);
  const fits = (item: Suggestion) =>
    word.trigger ? place(item) >= 0 : place(item) === 0 && typed.length > 2 && item.kind !== 'folder';
  return everything(word, known)
    .filter(fits)
    .sort((one, other) => Math.sign(place(one)) - Math.sign(place(other)))
    .slice(0, MOST);
}
