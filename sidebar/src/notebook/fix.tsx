/** "Fix with DeerFlow", under each code cell that failed. */

import { ReactWidget, showErrorMessage } from '@jupyterlab/apputils';
import { type Cell, CodeCell, isCodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { PanelLayout, Widget } from '@lumino/widgets';
import React from 'react';
import { messageOf } from '../api/client';
import { TextButton } from '../ui/controls';
import { deerIcon } from '../ui/icon';
import { ask } from './cells';
import { fixPrompt } from './source';

/** Empty unless it is an ordinary Python cell that failed by itself. */
export function tracebackOf(cell: Cell | null): string {
  const model = cell?.model;
  if (!model || !isCodeCellModel(model) || !model.mimeType.includes('python')) return '';
  for (let index = model.outputs.length - 1; index >= 0; index--) {
    const output = model.outputs.get(index);
    if (output.type !== 'error') continue;
    const { ename, evalue, traceback } = output.toJSON();
    if (ename === 'KeyboardInterrupt' || /^\s*%%?deerflow\b/.test(model.sharedModel.getSource())) return '';
    return (Array.isArray(traceback) && traceback.join('\n')) || `${ename}: ${evalue}`;
  }
  return '';
}

export async function fix(panel: NotebookPanel, cell: Cell): Promise<void> {
  try {
    await ask(panel, { prompt: fixPrompt(cell.model.sharedModel.getSource(), tracebackOf(cell)) }, cell);
  } catch (error) {
    await showErrorMessage('Fix with DeerFlow', messageOf(error));
  }
}

function watchCell(panel: NotebookPanel, cell: CodeCell): void {
  let offer: Widget | null = null;
  const update = () => {
    if (cell.isDisposed || !!tracebackOf(cell) === !!offer) return;
    if (offer) {
      offer.dispose();
      offer = null;
      return;
    }
    offer = ReactWidget.create(
      <TextButton onClick={(event) => event.detail > 1 || fix(panel, cell)}>
        <deerIcon.react tag="span" elementPosition="center" width="14px" />
        Fix with DeerFlow
      </TextButton>,
    );
    offer.addClass('dfs-fix');
    (cell.layout as PanelLayout).addWidget(offer);
  };
  cell.model.outputs.changed.connect(update, cell);
  cell.model.mimeTypeChanged.connect(update, cell);
  update();
}

export function offerFixes(panel: NotebookPanel): void {
  const watched = new WeakSet<Cell>();
  const scan = () => {
    for (const cell of panel.content.widgets) {
      if (!(cell instanceof CodeCell) || watched.has(cell)) continue;
      watched.add(cell);
      // A cell is laid out only once it is scrolled to.
      void cell.ready.then(() => cell.isDisposed || watchCell(panel, cell));
    }
  };
  // The notebook makes a new cell's widget in answer to the same signal.
  panel.model?.cells.changed.connect(() => queueMicrotask(() => panel.isDisposed || scan()), panel);
  scan();
}
