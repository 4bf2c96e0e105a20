import { deleteIcon, editIcon, undoIcon } from '@jupyterlab/ui-components';
import React from 'react';
import type { Api, Shape } from '../api/client';
import { IconButton } from '../ui/controls';
import { askName, confirmed } from '../ui/dialogs';
import type { Action } from '../ui/hooks';
import { archiveIcon } from '../ui/icon';

export function titleOf(thread: Shape<'ThreadInfo'>): string {
  return thread.title || 'Untitled thread';
}

export function ThreadTools(props: { thread: Shape<'ThreadInfo'>; action: Action; onDeleted?: () => void }) {
  const { thread, action, onDeleted } = props;
  const path = { thread_id: thread.id };
  const update = (api: Api, body: { title?: string; archived?: boolean }) =>
    api.PATCH('/threads/{thread_id}', { params: { path }, body });
  const rename = async (api: Api) => {
    const title = await askName('Rename thread', 'Rename', thread.title);
    if (title) await update(api, { title });
  };
  const remove = async (api: Api) => {
    const warning = `Delete "${titleOf(thread)}" with its runs, files and recordings? A run under way is stopped. This cannot be undone.`;
    if (!(await confirmed('Delete thread', warning))) return;
    await api.DELETE('/threads/{thread_id}', { params: { path, query: { stop: true } } });
    onDeleted?.();
  };
  return (
    <>
      <IconButton icon={editIcon} label="Rename" onClick={() => action.run(rename)} />
      <IconButton
        icon={thread.archived ? undoIcon : archiveIcon}
        label={thread.archived ? 'Restore' : 'Archive'}
        onClick={() => action.run((api) => update(api, { archived: !thread.archived }))}
      />
      <IconButton icon={deleteIcon} label="Delete" onClick={() => action.run(remove)} />
    </>
  );
}
