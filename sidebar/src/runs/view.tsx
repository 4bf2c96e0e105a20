import React from 'react';
import { useHost } from '../host';
import { Section } from '../ui/layout';
import { Empty, Notice, Pending } from '../ui/messages';
import { distinct, usePages } from '../ui/paging';
import { useValue } from '../value';
import { isLive, RunCards } from './card';

/** Stored runs a page at a time, with the latest kept up to date by the feed. */
export function useRuns(threadId?: string) {
  const latest = useValue(useHost().feed.list)?.runs ?? [];
  const own = latest.filter((run) => !threadId || run.thread_id === threadId);
  const pages = usePages(
    (api, query) => api.GET('/runs', { params: { query: { ...query, thread_id: threadId } } }),
    threadId,
    own.map((run) => run.id).sort(),
  );
  return { pages, runs: distinct([...own, ...(pages.data ?? []).flatMap((page) => page.runs)]) };
}

export function RunsView() {
  const problem = useValue(useHost().feed.problem);
  const { pages, runs } = useRuns();
  const groups = { Active: runs.filter(isLive), Finished: runs.filter((run) => !isLive(run)) };
  return (
    <>
      {problem ? <Notice>{`${problem} Trying again…`}</Notice> : !runs.length && <Pending of={pages} />}
      {pages.data && !runs.length && (
        <Empty title="No runs yet">
          Runs from every notebook, the terminal and schedules show here, and you can stop or answer them.
        </Empty>
      )}
      {Object.entries(groups).map(
        ([title, group]) =>
          group.length > 0 && (
            <Section key={title} title={title}>
              <RunCards runs={group} />
            </Section>
          ),
      )}
      {pages.more}
    </>
  );
}
