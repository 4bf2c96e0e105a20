import { ReactWidget } from '@jupyterlab/apputils';
import React from 'react';
import { type Host, HostContext } from './host';
import { Panel } from './panel';
import { deerIcon } from './ui/icon';
import { counted } from './ui/wording';

/** The widget in JupyterLab's side bar, and the mark on its tab. */
export class Sidebar extends ReactWidget {
  constructor(private host: Host) {
    super();
    this.id = 'deerflow-sidebar';
    this.addClass('dfs');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', 'DeerFlow');
    this.title.icon = deerIcon;
    this.markTab();
    host.feed.list.watch(() => this.markTab());
  }

  private markTab(): void {
    const waiting = this.host.feed.list.get()?.runs.filter((run) => run.status === 'waiting').length;
    this.title.caption = waiting ? `DeerFlow: ${counted(waiting, 'run')} waiting for you` : 'DeerFlow';
    this.title.className = waiting ? 'dfs-tab-waiting' : '';
  }

  protected onAfterShow(): void {
    this.host.visible.set(true);
  }

  protected onAfterHide(): void {
    this.host.visible.set(false);
  }

  protected onActivateRequest(): void {
    const { activations } = this.host.navigation;
    activations.set(activations.get() + 1);
  }

  render(): React.JSX.Element {
    return (
      <HostContext.Provider value={this.host}>
        <Panel />
      </HostContext.Provider>
    );
  }
}
