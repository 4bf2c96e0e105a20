// Makes the two generated things that are committed: the API's types and the bundle.
// With --check it makes them in a copy of this folder, and fails if they differ from those here.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import openapiTS, { astToString } from 'openapi-typescript';

const HERE = fileURLToPath(new URL('..', import.meta.url));
const SOURCES = ['package.json', 'rspack.config.cjs', 'src', 'style'];
const TYPES = 'src/api/schema.ts';

function run(program, words, cwd = HERE) {
  const { status, stdout, stderr, error } = spawnSync(program, words, { cwd, encoding: 'utf8' });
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

function bundle(folder) {
  const builder = 'node_modules/@jupyter/builder/lib/build-labextension.js';
  const core = 'node_modules/@jupyterlab/core-meta/core.package.json';
  run(process.execPath, [builder, '--core-package-file', core, '.'], folder);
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

if (process.argv.includes('--check')) {
  if (fs.readFileSync(path.join(HERE, TYPES), 'utf8') !== (await types())) stale(TYPES);
  const copy = fs.mkdtempSync(path.join(os.tmpdir(), 'sidebar-'));
  try {
    for (const name of SOURCES) fs.cpSync(path.join(HERE, name), path.join(copy, name), { recursive: true });
    fs.symlinkSync(path.join(HERE, 'node_modules'), path.join(copy, 'node_modules'), 'junction');
    bundle(copy);
    if (contents(path.join(copy, 'bundle')) !== contents(path.join(HERE, 'bundle'))) stale('bundle');
  } finally {
    fs.rmSync(copy, { recursive: true });
  }
} else {
  fs.writeFileSync(path.join(HERE, TYPES), await types());
  bundle(HERE);
}
