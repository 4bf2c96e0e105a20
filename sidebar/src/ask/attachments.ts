import { PathExt } from '@jupyterlab/coreutils';
import { type RefObject, useEffect, useState } from 'react';

/** One of: a file yet to be uploaded, a path that Jupyter has already, or a variable for `-i`. */
export interface Attachment {
  name: string;
  file?: File;
  path?: string;
  variable?: boolean;
}

export function identity({ name, file, path }: Attachment): string {
  return JSON.stringify([name, path, file?.size, file?.lastModified]);
}

export function ofFiles(files: Iterable<File>): Attachment[] {
  return [...files].map((file) => ({ name: file.name, file }));
}

const FILE_BROWSER = 'application/x-jupyter-icontents';

interface LuminoDrag extends Event {
  mimeData: { hasData(mime: string): boolean; getData(mime: string): string[] };
  dropAction: string;
}

/** Takes files dropped from the desktop or from JupyterLab's file browser. True while some hover. */
export function useDrops(target: RefObject<HTMLElement>, attach: (items: Attachment[]) => void): boolean {
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    const handle = (event: Event) => {
      const [{ dataTransfer }, lumino] = [event as DragEvent, event as LuminoDrag];
      const fromBrowser = event.type.startsWith('lm-') && lumino.mimeData.hasData(FILE_BROWSER);
      if (!fromBrowser && !dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      event.stopPropagation();
      if (fromBrowser) lumino.dropAction = 'move'; // all that the file browser allows; nothing is moved
      setHovering(/enter|over/.test(event.type));
      if (event.type === 'drop') attach(ofFiles(dataTransfer?.files ?? []));
      if (event.type === 'lm-drop') {
        attach(lumino.mimeData.getData(FILE_BROWSER).map((path) => ({ name: PathExt.basename(path), path })));
      }
    };
    const listening = new AbortController();
    for (const name of ['dragenter', 'dragover', 'dragleave', 'drop']) {
      target.current?.addEventListener(name, handle, listening);
      target.current?.addEventListener(`lm-${name}`, handle, listening);
    }
    return () => listening.abort();
  }, [target, attach]);
  return hovering;
}
