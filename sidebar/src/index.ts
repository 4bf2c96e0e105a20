import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ILatexTypesetter } from '@jupyterlab/rendermime';
import '../style/controls.css';
import '../style/layout.css';
import '../style/views.css';
import { RunFeed } from './api/feed';
import { addCommands } from './commands';
import type { Host } from './host';
import { Navigation } from './navigation';
import { offerFixes } from './notebook/fix';
import { finishOrphanedCards } from './notebook/reload';
import { Sidebar } from './sidebar';
import { Value } from './value';

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
  typesetter: ILatexTypesetter | null,
): void {
  // Notebook 7 also has pages for its file list, editor and terminal, which have no side panels.
  if (!['', 'notebooks'].includes(PageConfig.getOption('notebookPage'))) return;

  const [visible, notebookPath] = [new Value(false), new Value('')];
  const feed = new RunFeed(app.serviceManager.serverSettings, visible);
  const host: Host = {
    app,
    notebooks,
    typesetter,
    notebookPath,
    visible,
    feed,
    navigation: new Navigation(),
  };

  const notePath = () => notebookPath.set(notebooks.currentWidget?.context.localPath ?? '');
  notebooks.currentChanged.connect(notePath);
  notebooks.widgetAdded.connect((_, panel) => {
    panel.context.pathChanged.connect(notePath);
    finishOrphanedCards(panel);
    void panel.context.ready.then(() => offerFixes(panel));
  });

  const sidebar = new Sidebar(host);
  app.shell.add(sidebar, 'left', { rank: 450, type: 'DeerFlow' });
  restorer?.add(sidebar, sidebar.id);
  addCommands(host, sidebar, palette);
  void app.restored.then(() => visible.get() || feed.restart());
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'deerflow-nb:sidebar',
  description: 'Ask DeerFlow about a notebook, and manage its runs, threads, schedules and capabilities.',
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ICommandPalette, ILayoutRestorer, ILatexTypesetter],
  activate,
};

export default plugin;
