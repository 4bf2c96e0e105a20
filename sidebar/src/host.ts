import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { INotebookTracker } from '@jupyterlab/notebook';
import type { ILatexTypesetter } from '@jupyterlab/rendermime';
import { createContext, useContext, useMemo } from 'react';
import { type Api, connect } from './api/client';
import type { RunFeed } from './api/feed';
import type { Navigation } from './navigation';
import { useValue, type Value } from './value';

/** What the views need of the application around them. */
export interface Host {
  app: JupyterFrontEnd;
  notebooks: INotebookTracker;
  typesetter: ILatexTypesetter | null;
  /** The active notebook, which decides the settings, project, skills and memory on show. */
  notebookPath: Value<string>;
  visible: Value<boolean>;
  navigation: Navigation;
  feed: RunFeed;
}

export const HostContext = createContext<Host | null>(null);

export function useHost(): Host {
  return useContext(HostContext) as Host;
}

export function useNotebookPath(): string {
  return useValue(useHost().notebookPath);
}

export function useApi(): Api {
  const { serverSettings } = useHost().app.serviceManager;
  const notebook = useNotebookPath();
  return useMemo(() => connect(serverSettings, notebook ? { notebook } : {}), [serverSettings, notebook]);
}
