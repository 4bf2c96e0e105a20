import { createContext, useContext, useEffect, useRef, useState } from 'react';
import { type Api, messageOf, result } from '../api/client';
import { useApi } from '../host';

/** Whether the user can see this part of the panel. What is out of sight asks the server nothing. */
export const Shown = createContext(true);

export interface Loaded<T> {
  data: T | undefined;
  error: string;
  reload: () => void;
}

/** Loads on coming into sight, and again when `key` or the notebook changes. Old data stays meanwhile. */
export function useLoad<T>(load: (api: Api) => Promise<{ data?: T }>, key: unknown = null): Loaded<T> {
  const api = useApi();
  const shown = useContext(Shown);
  const [state, setState] = useState<{ data?: T; error: string }>({ error: '' });
  const [attempt, setAttempt] = useState(0);
  const order = useRef({ asked: 0, taken: 0 }).current;
  // biome-ignore lint/correctness/useExhaustiveDependencies: `key` stands for what `load` closes over
  useEffect(() => {
    if (!shown) return;
    const number = ++order.asked;
    const take = (update: Parameters<typeof setState>[0]) => {
      if (number < order.taken) return;
      order.taken = number;
      setState(update);
    };
    result(load(api)).then(
      (data) => take({ data, error: '' }),
      (error) => take((old) => ({ ...old, error: messageOf(error) })),
    );
  }, [api, shown, attempt, JSON.stringify(key)]);
  return { data: state.data, error: state.error, reload: () => setAttempt((count) => count + 1) };
}

export interface Action {
  /** The label of the work under way, if any. */
  busy: string;
  error: string;
  run: (work: (api: Api) => Promise<unknown>, label?: string) => Promise<void>;
}

/** Runs what the user asked for, keeping its failure for display. `after` follows either way. */
export function useAction(after?: () => void): Action {
  const api = useApi();
  const [state, setState] = useState({ busy: '', error: '' });
  const run: Action['run'] = async (work, label = ' ') => {
    setState({ busy: label, error: '' });
    try {
      await work(api);
      setState({ busy: '', error: '' });
    } catch (error) {
      setState({ busy: '', error: messageOf(error) });
    }
    after?.();
  };
  return { ...state, run };
}

/** A number that changes every so often, while `wanted` and in sight. */
export function useTick(milliseconds: number, wanted = true): number {
  const shown = useContext(Shown);
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (!(shown && wanted)) return;
    const timer = setInterval(() => document.hidden || setTick((count) => count + 1), milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds, shown, wanted]);
  return tick;
}

export function useDebounced<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
