import { Dialog, InputDialog, showDialog } from '@jupyterlab/apputils';

/** Enter cancels, as in JupyterLab's own dialog for deleting files. */
export async function confirmed(title: string, body: string, label = 'Delete'): Promise<boolean> {
  const buttons = [Dialog.cancelButton(), Dialog.warnButton({ label })];
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}

export async function askName(title: string, okLabel: string, text = ''): Promise<string | null> {
  return (await InputDialog.getText({ title, label: 'Name', okLabel, text })).value?.trim() || null;
}
