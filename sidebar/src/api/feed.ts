import type { ServerConnection } from '@jupyterlab/services';
import { createParser } from 'eventsource-parser';
import { Value } from '../value';
import { type Api, connect, messageOf, result, type Shape } from './client';

const STREAMED_RUNS = 30;
const POLLED_RUNS = 10;
const PAUSE_MS = 5000;

/**
 * The user's latest runs, live ones first. They are streamed while the panel shows. While it is
 * closed they are polled, for the mark on its tab, and in a background browser tab not at all.
 */
export class RunFeed {
  readonly list = new Value<Shape<'RunList'> | null>(null);
  readonly problem = new Value('');
  private api: Api;
  private following = new AbortController();

  constructor(
    settings: ServerConnection.ISettings,
    private visible: Value<boolean>,
  ) {
    // An open page must not keep an idle server from being shut down.
    this.api = connect(settings, { no_track_activity: '1' });
    visible.watch(this.restart);
    document.addEventListener('visibilitychange', this.restart);
  }

  restart = (): void => {
    this.following.abort();
    this.following = new AbortController();
    if (!document.hidden) void this.follow(this.following.signal);
  };

  private async follow(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        await (this.visible.get() ? this.stream(signal) : this.poll(signal));
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        this.problem.set(messageOf(error));
        failures = this.visible.get() ? 0 : Math.min(failures + 1, 6);
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS * 2 ** failures));
    }
  }

  private async poll(signal: AbortSignal): Promise<void> {
    const list = await result(this.api.GET('/runs', { params: { query: { limit: POLLED_RUNS } }, signal }));
    this.receive(list);
  }

  private async stream(signal: AbortSignal): Promise<void> {
    const params = { query: { limit: STREAMED_RUNS } };
    const { response } = await this.api.GET('/runs/stream', { params, parseAs: 'stream', signal });
    const parser = createParser({
      onEvent: ({ event, data }) => event === 'runs' && this.receive(JSON.parse(data)),
    });
    const sink = new WritableStream({ write: (text) => parser.feed(text) });
    await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(sink);
  }

  private receive(list: Shape<'RunList'>): void {
    this.problem.set('');
    this.list.set(list);
  }
}
