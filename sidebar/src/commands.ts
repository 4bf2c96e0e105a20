import type { ICommandPalette } from '@jupyterlab/apputils';
import type { Host } from './host';
import { VIEWS, type View } from './navigation';
import { fix, tracebackOf } from './notebook/fix';
import type { Sidebar } from './sidebar';

const LABELS: Record<View, string> = {
  Ask: 'Ask DeerFlow',
  Runs: 'Show DeerFlow Runs',
  Threads: 'Show DeerFlow Threads and Projects',
  Schedules: 'Show DeerFlow Schedules',
  Capabilities: 'Show DeerFlow Models, Skills, MCP Servers and Memory',
};

export function addCommands(host: Host, sidebar: Sidebar, palette: ICommandPalette | null): void {
  const { app, notebooks, navigation } = host;
  const add = (name: string, options: Parameters<typeof app.commands.addCommand>[1]) => {
    app.commands.addCommand(`deerflow:${name}`, options);
    palette?.addItem({ command: `deerflow:${name}`, category: 'DeerFlow' });
  };
  const show = (view: View) => {
    navigation.show(view);
    // In Notebook 7, activating a side panel that is already open would close it.
    if (!sidebar.isVisible) app.shell.activateById(sidebar.id);
    sidebar.activate();
  };

  for (const view of VIEWS) add(view.toLowerCase(), { label: LABELS[view], execute: () => show(view) });
  add('new-schedule', {
    label: 'New DeerFlow Schedule',
    execute: () => {
      show('Schedules');
      navigation.open('new-schedule');
    },
  });
  const failed = () => !!tracebackOf(notebooks.activeCell);
  add('fix', {
    label: 'Fix with DeerFlow',
    isEnabled: failed,
    isVisible: failed,
    execute: () => {
      const { currentWidget, activeCell } = notebooks;
      return currentWidget && activeCell && failed() && fix(currentWidget, activeCell);
    },
  });
  app.contextMenu.addItem({ command: 'deerflow:fix', selector: '.jp-Notebook .jp-CodeCell', rank: 0 });
  app.commands.addKeyBinding({ command: 'deerflow:ask', keys: ['Alt Shift D'], selector: 'body' });
}
