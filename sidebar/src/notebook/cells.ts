/** Putting cells in a notebook, and running them. */

import type { Cell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import type { Host } from '../host';
import { type Question, questionSource } from './source';

const LOAD = '%load_ext deerflow_nb';
const LOADS = /^\s*%(re)?load_ext\s+deerflow_nb\b/m;
const LOAD_QUIETLY = 'get_ipython().extension_manager.load_extension("deerflow_nb")';

/** The active notebook, or else a new one. */
export async function targetNotebook({ app, notebooks }: Host): Promise<NotebookPanel> {
  const specs = app.serviceManager.kernelspecs.specs;
  const kernelName = specs?.kernelspecs.python3 ? 'python3' : specs?.default;
  const panel: NotebookPanel =
    notebooks.currentWidget ?? (await app.commands.execute('notebook:create-new', { kernelName }));
  await panel.context.ready;
  if (panel.context.contentsModel?.writable === false) {
    throw new Error(`${panel.title.label} is read-only. Save a copy of it, and use that.`);
  }
  if (!panel.isVisible) app.shell.activateById(panel.id);
  return panel;
}

/** Where new cells go: at the end, above the empty cells that are often left there. */
function end({ content }: NotebookPanel): number {
  let index = content.widgets.length;
  while (content.widgets[index - 1]?.model.sharedModel.getSource().trim() === '') index--;
  return index;
}

export function insertCells(panel: NotebookPanel, sources: string[], index = end(panel)): Cell[] {
  const notebook = panel.content;
  // As for any new cell: without the mark, Jupyter would save the notebook as untrusted.
  const cells = sources.map((source) => ({ cell_type: 'code', source, metadata: { trusted: true } }));
  notebook.model?.sharedModel.insertCells(index, cells);
  notebook.deselectAll();
  notebook.activeCellIndex = index + sources.length - 1;
  void notebook.scrollToItem(notebook.activeCellIndex).catch(() => undefined); // a later scroll won
  return notebook.widgets.slice(index, index + sources.length);
}

export async function pythonKernel({ sessionContext }: NotebookPanel) {
  await sessionContext.ready;
  const kernel = sessionContext.session?.kernel;
  if (!kernel || ((await kernel.spec)?.language ?? 'python').toLowerCase() !== 'python') {
    throw new Error('DeerFlow needs a Python kernel. Choose one with Kernel > Change Kernel.');
  }
  return kernel;
}

/** Adds a `%%deerflow` cell and starts it. The notebook gets a `%load_ext` too, so that Run All works. */
export async function ask(panel: NotebookPanel, question: Question, after?: Cell): Promise<void> {
  const kernel = await pythonKernel(panel);
  const index = after ? panel.content.widgets.indexOf(after) + 1 : end(panel);
  const above = panel.content.widgets.slice(0, index).map((cell) => cell.model);
  const loaded = above.some((cell) => cell.type === 'code' && LOADS.test(cell.sharedModel.getSource()));
  const cells = insertCells(panel, [...(loaded ? [] : [LOAD]), questionSource(question)], index);
  if (loaded) {
    // That cell may not have run in this kernel. The id tells the extension that it is in a notebook.
    const request = { code: LOAD_QUIETLY, silent: true, store_history: false, stop_on_error: false };
    kernel.requestExecute(request, true, { cellId: cells[0]?.model.id ?? '' });
  }
  void NotebookActions.runCells(panel.content, cells, panel.sessionContext);
}
