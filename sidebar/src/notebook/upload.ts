import { PathExt } from '@jupyterlab/coreutils';
import { type Contents, ServerConnection } from '@jupyterlab/services';
import { UNWRITABLE } from './source';

const CHUNK_BYTES = 4 * 2 ** 20;

function base64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^data:[^,]*,?/, ''));
    reader.onerror = () => reject(new Error('It cannot be read. If it is a folder, attach its files.'));
    reader.readAsDataURL(blob);
  });
}

async function write(contents: Contents.IManager, path: string, file: File): Promise<void> {
  const count = Math.ceil(file.size / CHUNK_BYTES) || 1;
  for (let number = 1; number <= count; number++) {
    const content = await base64(file.slice((number - 1) * CHUNK_BYTES, number * CHUNK_BYTES));
    const chunk = count === 1 ? undefined : number === count ? -1 : number;
    await contents.save(path, { type: 'file', format: 'base64', content, chunk });
  }
}

async function giveFreeName(contents: Contents.IManager, path: string, wanted: string): Promise<string> {
  const folder = PathExt.dirname(path);
  const listed: Contents.IModel[] = (await contents.get(folder)).content;
  const taken = new Set(listed.map((entry) => entry.name.toLowerCase()));
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : wanted.replace(/(\.[^.]+)?(\.gz|\.zst)?$/, `-${number}$&`);
    if (taken.has(name.toLowerCase())) continue;
    try {
      return (await contents.rename(path, PathExt.join(folder, name))).path;
    } catch (error) {
      if (!(error instanceof ServerConnection.ResponseError && error.response.status === 409)) throw error;
    }
  }
}

/** Returns the file's path. Saving would replace a file of the same name, but renaming never does. */
export async function upload(contents: Contents.IManager, folder: string, file: File): Promise<string> {
  const { path } = await contents.newUntitled({ path: folder, type: 'file', ext: '.upload' });
  try {
    await write(contents, path, file);
    return await giveFreeName(contents, path, file.name.replace(UNWRITABLE, '_').replace(/^\.+/, '_'));
  } catch (error) {
    await contents.delete(path).catch(() => undefined);
    throw new Error(`${file.name} was not uploaded. ${(error as Error).message}`);
  }
}
