import React, { useState } from 'react';
import { type Api, result } from '../api/client';
import { TextButton } from './controls';
import { useLoad } from './hooks';

export const PAGE_SIZE = 50;

type Fetch<T> = (api: Api, query: { limit: number; offset: number }) => Promise<{ data?: T }>;

/** Loads as many pages as the user has asked for. A new `key` starts again from one. */
export function usePages<T extends { more: boolean }>(fetch: Fetch<T>, key: unknown, refresh?: unknown) {
  const name = JSON.stringify(key);
  const [asked, setAsked] = useState({ name, count: 1 });
  const count = asked.name === name ? asked.count : 1;
  const loaded = useLoad(
    async (api) => {
      const page = (_: unknown, index: number) =>
        result(fetch(api, { limit: PAGE_SIZE, offset: index * PAGE_SIZE }));
      return { data: await Promise.all(Array.from({ length: count }, page)) };
    },
    [name, count, refresh],
  );
  const more = loaded.data?.at(-1)?.more && (
    <div className="dfs-block">
      <TextButton onClick={() => setAsked({ name, count: count + 1 })}>Show more</TextButton>
    </div>
  );
  return { ...loaded, more };
}

/** Pages can overlap when something is added between two requests. The first of each id is kept. */
export function distinct<T extends { id: string }>(items: T[]): T[] {
  const seen = new Set<string>();
  return items.filter(({ id }) => !seen.has(id) && seen.add(id));
}
