import { Value } from './value';

export const VIEWS = ['Ask', 'Runs', 'Threads', 'Schedules', 'Capabilities'] as const;
export type View = (typeof VIEWS)[number];

export interface Page {
  kind: 'run' | 'thread' | 'project' | 'skill' | 'schedule' | 'new-schedule';
  id: string;
}

const REMEMBERED = 'deerflow-nb:view';

/** The chosen tab, and the pages opened on top of it. The tab outlasts a reload. */
export class Navigation {
  readonly view = new Value<View>(VIEWS.find((view) => view === sessionStorage.getItem(REMEMBERED)) ?? 'Ask');
  readonly pages = new Value<Page[]>([]);
  /** How often Jupyter has asked the panel to take the focus. */
  readonly activations = new Value(0);

  show(view: View): void {
    sessionStorage.setItem(REMEMBERED, view);
    this.pages.set([]);
    this.view.set(view);
  }

  open(kind: Page['kind'], id = ''): void {
    this.pages.set([...this.pages.get(), { kind, id }]);
  }

  back = (): void => this.pages.set(this.pages.get().slice(0, -1));
}
