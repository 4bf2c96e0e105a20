/**
 * A reloaded page no longer knows which cell a running request belongs to, so Jupyter drops the
 * answer. But a run ends by updating its display and then closing its live card, and the card's
 * id is in the saved cell: that says where the update, and the outputs after it, belong.
 */

import { type ICodeCellModel, isCodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { KernelMessage } from '@jupyterlab/services';

const WIDGET = 'application/vnd.jupyter.widget-view+json';

type Display = KernelMessage.IDisplayDataMsg['content'];

function findCard(panel: NotebookPanel, widgetId: string): [ICodeCellModel, number] | null {
  for (const { model } of panel.content.widgets) {
    if (!isCodeCellModel(model)) continue;
    for (let index = 0; index < model.outputs.length; index++) {
      const view = model.outputs.get(index).data[WIDGET] as { model_id?: string } | undefined;
      if (view?.model_id === widgetId) return [model, index];
    }
  }
  return null;
}

function output({ data, metadata }: Display) {
  return { output_type: 'display_data', data, metadata };
}

export function finishOrphanedCards(panel: NotebookPanel): void {
  let ending: Display | null = null;
  let adopted: { request: string; cell: ICodeCellModel } | null = null;
  panel.sessionContext.iopubMessage.connect(({ session }, message) => {
    const parent = message.parent_header as Partial<KernelMessage.IHeader>;
    if (KernelMessage.isUpdateDisplayDataMsg(message)) {
      ending = String(message.content.data['text/html']).includes('df-card') ? message.content : null;
    } else if (KernelMessage.isCommCloseMsg(message) && ending) {
      const [cell, index] = findCard(panel, message.content.comm_id) ?? [];
      if (!cell || index === undefined) return;
      cell.outputs.set(index, output(ending));
      ending = null;
      adopted = parent.session === session?.kernel?.clientId ? null : { request: parent.msg_id ?? '', cell };
    } else if (KernelMessage.isDisplayDataMsg(message) && adopted && parent.msg_id === adopted.request) {
      adopted.cell.outputs.add(output(message.content));
    } else if (KernelMessage.isStatusMsg(message) && message.content.execution_state === 'idle') {
      if (parent.msg_type === 'execute_request') ending = adopted = null;
    }
  }, panel);
}
