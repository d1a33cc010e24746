import * as vscode from "vscode";
import { unlessAborted } from "../../system/abort.ts";

export async function withToken<T>(
  signal: AbortSignal,
  work: (token: vscode.CancellationToken) => Thenable<T>,
): Promise<T> {
  signal.throwIfAborted();
  const source = new vscode.CancellationTokenSource();
  const cancel = (): void => source.cancel();
  signal.addEventListener("abort", cancel);
  try {
    // Another extension may ignore its token, and must not hold up a run that is ending.
    return await unlessAborted(Promise.resolve(work(source.token)), signal);
  } finally {
    signal.removeEventListener("abort", cancel);
    source.dispose();
  }
}

export async function withSignal<T>(
  token: vscode.CancellationToken,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  const listener = token.onCancellationRequested(() => controller.abort());
  try {
    return await work(controller.signal);
  } finally {
    listener.dispose();
  }
}
