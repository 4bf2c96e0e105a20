// Makes the two generated things that are committed: the API's types and the bundle.
// With --check it leaves them as they were, and fails if they are out of date.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import openapiTS, { astToString } from 'openapi-typescript';

const BUNDLE = 'bundle';
const TYPES = 'src/api/schema.ts';

function run(program, words) {
  const { status, stdout, stderr, error } = spawnSync(program, words, { encoding: 'utf8' });
  if (status !== 0) throw error ?? new Error(`${words.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

async function types() {
  const document = run('python', ['-m', 'deerflow_nb.server.openapi']);
  const tree = await openapiTS(JSON.parse(document), {
    defaultNonNullable: false,
    emptyObjectsUnknown: true,
  });
  return `// Generated from the server's OpenAPI document by \`npm run build\`.\n${astToString(tree)}`;
}

function bundle() {
  const builder = 'node_modules/@jupyter/builder/lib/build-labextension.js';
  const core = 'node_modules/@jupyterlab/core-meta/core.package.json';
  run(process.execPath, [builder, '--core-package-file', core, '.']);
}

function contents(folder) {
  const names = fs.readdirSync(folder, { recursive: true }).sort();
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return JSON.stringify(files.map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8')]));
}

function stale(what) {
  console.error(`sidebar/${what} is out of date. Run \`make sidebar\` and commit the result.`);
  process.exitCode = 1;
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
if (process.argv.includes('--check')) {
  if (fs.readFileSync(TYPES, 'utf8') !== (await types())) stale(TYPES);
  const kept = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'sidebar-')), BUNDLE);
  fs.cpSync(BUNDLE, kept, { recursive: true });
  try {
    bundle();
    if (contents(BUNDLE) !== contents(kept)) stale(BUNDLE);
  } finally {
    fs.rmSync(BUNDLE, { recursive: true });
    fs.cpSync(kept, BUNDLE, { recursive: true });
    fs.rmSync(path.dirname(kept), { recursive: true });
  }
} else {
  fs.writeFileSync(TYPES, await types());
  bundle();
}
