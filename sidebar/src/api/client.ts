import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';
import createClient, { type Client } from 'openapi-fetch';
import { bytes } from '../ui/wording';
import type { components, paths } from './schema';

export type Api = Client<paths>;
export type Shape<Name extends keyof components['schemas']> = components['schemas'][Name];

export function apiUrl(settings: ServerConnection.ISettings): string {
  return URLExt.join(settings.baseUrl, 'deerflow/api');
}

/** A client whose calls carry Jupyter's credentials and `query`, and throw when they are refused. */
export function connect(settings: ServerConnection.ISettings, query: Record<string, string>): Api {
  async function send(request: Request): Promise<Response> {
    const { method, headers, signal } = request;
    const url = new URL(request.url);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    const body = method === 'GET' || method === 'DELETE' ? null : await request.blob();
    const response = await ServerConnection.makeRequest(
      url.href,
      { method, headers, body, signal },
      settings,
    );
    if (!response.ok) throw new Error(await refusal(response));
    return response;
  }
  return createClient<paths>({ baseUrl: apiUrl(settings), fetch: send });
}

async function refusal(response: Response): Promise<string> {
  const told = await response.json().catch(() => null);
  if (told?.message) return told.message;
  return response.status === 404
    ? 'The DeerFlow server extension is not running. Restart Jupyter, or check `jupyter server extension list`.'
    : `The Jupyter server answered ${response.status} ${response.statusText}. Its log may say why.`;
}

export async function result<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** The options that send a file as a request's body. The server hangs up on one that is too large. */
export async function fileBody(api: Api, file: File) {
  const limit = (await result(api.GET('/setup'))).max_upload_bytes;
  if (file.size > limit) throw new Error(`${file.name} is over the upload limit of ${bytes(limit)}.`);
  return { body: '', bodySerializer: () => file, headers: { 'Content-Type': 'application/octet-stream' } };
}

export function messageOf(error: unknown): string {
  if (error instanceof ServerConnection.NetworkError) {
    return 'The Jupyter server cannot be reached. Check that it is running.';
  }
  return error instanceof Error ? error.message : String(error);
}
