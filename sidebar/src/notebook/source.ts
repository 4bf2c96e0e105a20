/** The text of the cells that the sidebar writes. */

export interface Question {
  prompt: string;
  /** Relative to the notebook's folder. */
  files?: string[];
  variables?: string[];
  model?: string;
  plan?: boolean;
}

// The options line ends at these, or reads them as quotes and spaces, even inside quotes.
export const UNWRITABLE = /[\p{Cc}“”\u00a0\u3000\u2028\u2029]/gu;
const TRACEBACK_CHARS = 8000;

/** The magic splits its options as a shell would, but takes a backslash literally. */
function quoted(word: string): string {
  return /^[\p{L}\p{N}_./:@+=-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

function fileOption(path: string): string {
  const writable = path.search(UNWRITABLE) < 0;
  const pattern = writable ? path : path.replace(/[[*?]/g, '[$&]').replace(UNWRITABLE, '?');
  return `-f ${quoted(/^[-~]/.test(pattern) ? `./${pattern}` : pattern)}`;
}

export function questionSource({ prompt, files = [], variables = [], model, plan }: Question): string {
  const options = [
    model && `-m ${quoted(model)}`,
    plan && '--plan',
    variables.length > 0 && `-i ${variables.join(',')}`,
    ...files.map(fileOption),
  ];
  return `${['%%deerflow', ...options].filter(Boolean).join(' ')}\n${prompt.trim()}`;
}

function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes and terminal links begin with ESC
const TERMINAL_CODES = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))/g;

export function fixPrompt(source: string, traceback: string): string {
  const plain = traceback.replace(TERMINAL_CODES, '').replace(/^-+\n/, '').trim();
  const half = TRACEBACK_CHARS / 2;
  const short = plain.length > TRACEBACK_CHARS ? `${plain.slice(0, half)}\n…\n${plain.slice(-half)}` : plain;
  const request = 'This cell failed. Find the cause, test a fix, and give the corrected cell.';
  return [request, fenced(source.trim(), 'python'), fenced(short, 'text')].join('\n\n');
}
