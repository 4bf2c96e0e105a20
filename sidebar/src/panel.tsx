import React, { useEffect, useRef } from 'react';
import { AskView } from './ask/view';
import { SkillPage } from './capabilities/skills';
import { CapabilitiesView } from './capabilities/view';
import { useHost } from './host';
import { type Page, VIEWS, type View } from './navigation';
import { ProjectPage } from './projects/page';
import { RunPage } from './runs/page';
import { RunsView } from './runs/view';
import { NewSchedulePage } from './schedules/form';
import { SchedulePage } from './schedules/page';
import { SchedulesView } from './schedules/view';
import { ThreadPage } from './threads/page';
import { ThreadsView } from './threads/view';
import { Shown } from './ui/hooks';
import { useValue } from './value';

const BODIES: Record<View, React.FC> = {
  Ask: AskView,
  Runs: RunsView,
  Threads: ThreadsView,
  Schedules: SchedulesView,
  Capabilities: CapabilitiesView,
};

const PAGES: Record<Page['kind'], React.FC<{ id: string }>> = {
  run: RunPage,
  thread: ThreadPage,
  project: ProjectPage,
  skill: SkillPage,
  schedule: SchedulePage,
  'new-schedule': NewSchedulePage,
};

function Tabs() {
  const { navigation, feed } = useHost();
  const current = useValue(navigation.view);
  const waiting = useValue(feed.list)?.runs.some((run) => run.status === 'waiting');
  const move = (event: React.KeyboardEvent) => {
    const index = VIEWS.indexOf(current);
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % VIEWS.length, Home: 0, End: -1 }[
      event.key
    ];
    const view = next === undefined ? undefined : VIEWS.at(next);
    if (!view) return;
    event.preventDefault();
    navigation.show(view);
    document.getElementById(`dfs-tab-${view}`)?.focus();
  };
  return (
    <div className="dfs-tabs" role="tablist" aria-label="DeerFlow views" onKeyDown={move}>
      {VIEWS.map((view) => (
        <button
          key={view}
          id={`dfs-tab-${view}`}
          type="button"
          role="tab"
          aria-selected={view === current}
          aria-controls="dfs-body"
          tabIndex={view === current ? 0 : -1}
          data-waiting={view === 'Runs' && waiting}
          onClick={() => navigation.show(view)}
        >
          {view}
        </button>
      ))}
    </div>
  );
}

/** Covered layers stay mounted, so that a draft or a search is still there on coming back. */
function Layer({ top, opened, children }: { top: boolean; opened?: boolean; children: React.ReactNode }) {
  const shown = useValue(useHost().visible) && top;
  const node = useRef<HTMLDivElement>(null);
  const focused = useRef<HTMLElement | null>(null);
  useEffect(() => {
    if (opened) node.current?.querySelector('button')?.focus();
  }, [opened]);
  useEffect(() => {
    if (top && document.activeElement === document.body) focused.current?.focus({ preventScroll: true });
  }, [top]);
  const remember = (event: React.FocusEvent<HTMLElement>) => {
    focused.current = event.target;
  };
  return (
    <div ref={node} className="dfs-page" hidden={!top} onFocusCapture={remember}>
      <Shown.Provider value={shown}>{children}</Shown.Provider>
    </div>
  );
}

export function Panel() {
  const { navigation } = useHost();
  const current = useValue(navigation.view);
  const pages = useValue(navigation.pages);
  const activations = useValue(navigation.activations);
  // Here rather than in the widget, which is first activated before anything is drawn.
  useEffect(() => {
    if (!activations) return;
    const composer = document.querySelector<HTMLElement>('#dfs-body .dfs-composer textarea');
    const tab = document.getElementById(`dfs-tab-${navigation.view.get()}`);
    (composer?.offsetParent ? composer : tab)?.focus();
  }, [activations, navigation]);
  return (
    <>
      <Tabs />
      <div id="dfs-body" role="tabpanel" aria-labelledby={`dfs-tab-${current}`}>
        {VIEWS.map((view) => (
          <Layer key={view} top={view === current && !pages.length}>
            {React.createElement(BODIES[view])}
          </Layer>
        ))}
        {pages.map((page) => (
          <Layer key={`${page.kind} ${page.id}`} top={page === pages.at(-1)} opened>
            {React.createElement(PAGES[page.kind], { id: page.id })}
          </Layer>
        ))}
      </div>
    </>
  );
}
