import type { Kernel } from '@jupyterlab/services';

export type Variable = [name: string, summary: string, isData: boolean];

// One expression, so that it binds no name in the user's namespace.
const LISTING = `(lambda shell, kinds: __import__("IPython.display").display.JSON([
  [name, kinds.summary(value), kinds.is_data(value)]
  for name, value in list(shell.user_ns.items())
  if name.isidentifier() and name[0] != "_" and name not in shell.user_ns_hidden
  if type(value).__name__ != "module"
][:2000]))(get_ipython(), __import__("deerflow_nb.data.kinds").data.kinds)`;

const known = new WeakMap<Kernel.IKernelConnection, Variable[]>();

/** As they were when the kernel was last idle. This never waits for it. */
export function knownVariables(kernel: Kernel.IKernelConnection | null | undefined): Variable[] {
  return (kernel && known.get(kernel)) ?? [];
}

/** A silent request adds nothing to the kernel's history or execution count. */
export async function refreshVariables(kernel: Kernel.IKernelConnection | null | undefined): Promise<void> {
  if (kernel?.status !== 'idle' || (await kernel.info).language_info.name !== 'python') return;
  const request = { code: '', silent: true, store_history: false, stop_on_error: false };
  const { content } = await kernel.requestExecute({ ...request, user_expressions: { listing: LISTING } })
    .done;
  if (content.status !== 'ok') return;
  const listing = content.user_expressions.listing as { data?: { 'application/json'?: Variable[] } };
  known.set(kernel, listing?.data?.['application/json'] ?? []);
}
