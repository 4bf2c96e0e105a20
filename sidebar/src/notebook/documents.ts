/** Opening files in the main area. */

import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Host } from '../host';

/** The server gives a path outside Jupyter's root as an absolute one. */
export function canOpen(path: string | null): path is string {
  return !!path && !/^([\\/]|[a-z]:[\\/])/i.test(path);
}

export async function openDocument({ app }: Host, path: string): Promise<unknown> {
  if (!canOpen(path)) throw new Error(`${path} is outside the folder that Jupyter shows.`);
  const factory = path.endsWith('.md') ? 'Markdown Preview' : 'default';
  return app.commands.execute('docmanager:open', { path, factory });
}

export async function showCell(host: Host, path: string, cellId: string): Promise<void> {
  // Notebook 7 opens another notebook in a tab of its own, and returns nothing.
  const own = host.notebooks.find((panel) => panel.context.localPath === path);
  const panel = own ?? ((await openDocument(host, path)) as NotebookPanel | undefined);
  if (!panel) return;
  host.app.shell.activateById(panel.id);
  await panel.revealed;
  const index = panel.content.widgets.findIndex((cell) => cell.model.id === cellId);
  if (index < 0) return;
  panel.content.activeCellIndex = index;
  await panel.content.scrollToItem(index).catch(() => undefined); // a later scroll won
}
