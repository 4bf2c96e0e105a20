import { PathExt } from '@jupyterlab/coreutils';
import type { Contents } from '@jupyterlab/services';
import { buildIcon, codeIcon, fileIcon, folderIcon } from '@jupyterlab/ui-components';
import React, { useEffect, useRef, useState } from 'react';
import { useHost, useNotebookPath } from '../host';
import { knownVariables, refreshVariables } from '../notebook/variables';
import { useLoad } from '../ui/hooks';
import { type Attachment, ofFiles } from './attachments';
import { folderOf, type Suggestion, suggestions, type Word, wordAt } from './suggestions';

const ICONS = { variable: codeIcon, file: fileIcon, folder: folderIcon, skill: buildIcon };

/** Goes down through the folders that are listed, so that a half-typed one is never asked for. */
async function listing(contents: Contents.IManager, root: string, below: string): Promise<Contents.IModel[]> {
  let entries: Contents.IModel[] = (await contents.get(root)).content;
  for (const name of below.split('/').filter(Boolean)) {
    const next = entries.find((entry) => entry.type === 'directory' && entry.name === name);
    entries = next ? (await contents.get(next.path)).content : [];
  }
  return entries.sort((one, other) => one.name.localeCompare(other.name));
}

function useSuggestions(word: Word | null, focused: boolean): Suggestion[] {
  const { app, notebooks } = useHost();
  const root = PathExt.dirname(useNotebookPath());
  const below = folderOf(word);
  const kernel = notebooks.currentWidget?.sessionContext.session?.kernel;
  const skills = useLoad((api) => api.GET('/skills'));
  const [listed, setListed] = useState({ below, entries: [] as Contents.IModel[] });
  const [, setRefreshed] = useState(0);
  // A failure only means fewer suggestions.
  // biome-ignore lint/correctness/useExhaustiveDependencies: each new `@` or backtick looks again
  useEffect(() => {
    if (!focused) return;
    const ignore = () => undefined;
    refreshVariables(kernel).then(() => setRefreshed((count) => count + 1), ignore);
    listing(app.serviceManager.contents, root, below).then(
      (entries) => setListed({ below, entries }),
      ignore,
    );
  }, [app, kernel, root, below, focused, !!word?.trigger]);
  const entries = listed.below === below ? listed.entries : [];
  return suggestions(word, { skills: skills.data?.skills ?? [], variables: knownVariables(kernel), entries });
}

interface Props {
  text: string;
  readOnly: boolean;
  onChange: (text: string) => void;
  onAttach: (items: Attachment[]) => void;
  onSend: () => void;
}

/** The text box, with its completion list. */
export function Prompt({ text, readOnly, onChange, onAttach, onSend }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [word, setWord] = useState<Word | null>(null);
  const [focused, setFocused] = useState(false);
  const [moved, setMoved] = useState<number | null>(null);
  const items = useSuggestions(word, focused);
  const index = Math.min(moved ?? 0, items.length - 1);
  const chosen = items[index];

  const edited = (area: HTMLTextAreaElement) => {
    onChange(area.value);
    setWord(wordAt(area.value, area.selectionStart));
    setMoved(null);
  };
  const accept = (item: Suggestion) => {
    const area = box.current;
    if (!area || !word) return;
    const closing = word.trigger === '`' && area.value[area.selectionStart] === '`' ? 1 : 0;
    area.setRangeText(item.insert, word.start, area.selectionStart + closing, 'end');
    edited(area);
    if (item.attach) onAttach([item.attach]);
  };
  const pressed = (event: React.KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    const { key } = event;
    const step = { ArrowDown: 1, ArrowUp: items.length - 1 }[key];
    // After a plain word, Enter is still a new line.
    const accepts =
      (key === 'Tab' && !event.shiftKey) || (key === 'Enter' && (word?.trigger || moved !== null));
    if (key === 'Enter' && (event.shiftKey || event.ctrlKey || event.metaKey)) {
      setWord(null);
      onSend();
    } else if (chosen && accepts) accept(chosen);
    else if (chosen && step !== undefined) setMoved((index + step) % items.length);
    else if (chosen && key === 'Escape') setWord(null);
    else return void (/^(Arrow|Home|End|Page)/.test(key) && setWord(null));
    event.preventDefault();
    event.stopPropagation();
  };
  const pasted = (event: React.ClipboardEvent) => {
    if (!event.clipboardData.types.includes('text/plain')) onAttach(ofFiles(event.clipboardData.files));
  };

  return (
    <div className="dfs-prompt">
      <textarea
        ref={box}
        rows={4}
        value={text}
        readOnly={readOnly}
        placeholder="Ask about your data or the web. Type @ for a variable or file, / for a skill."
        role="combobox"
        aria-label="Question"
        aria-autocomplete="list"
        aria-expanded={!!chosen}
        aria-controls="dfs-suggestions"
        aria-activedescendant={chosen && `dfs-suggestion-${index}`}
        data-lm-suppress-shortcuts={chosen && true}
        onChange={(event) => edited(event.target)}
        onKeyDown={pressed}
        onPaste={pasted}
        onClick={() => setWord(null)}
        onFocus={() => setFocused(true)}
        onBlur={() => {
          setFocused(false);
          setWord(null);
        }}
      />
      <div id="dfs-suggestions" role="listbox" aria-label="Suggestions" tabIndex={-1} hidden={!chosen}>
        {items.map((item, place) => (
          <div
            key={`${item.kind} ${item.label}`}
            id={`dfs-suggestion-${place}`}
            ref={(node) => item === chosen && node?.scrollIntoView({ block: 'nearest' })}
            role="option"
            tabIndex={-1}
            aria-selected={item === chosen}
            title={item.detail}
            onMouseDown={(event) => {
              event.preventDefault(); // the text box keeps the focus
              accept(item);
            }}
          >
            {React.createElement(ICONS[item.kind].react, { tag: 'span', elementPosition: 'center' })}
            <span>{item.label}</span>
            <small>{item.detail}</small>
          </div>
        ))}
      </div>
    </div>
  );
}
