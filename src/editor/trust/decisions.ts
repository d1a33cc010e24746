import * as vscode from "vscode";
import * as z from "zod";
import type { Approvals } from "../services.ts";

/** A stored map from a name to a value, which reads as empty where it is not what we wrote. */
export interface Decisions<T> {
  get(name: string): T | undefined;
  set(name: string, value: T | undefined): Promise<void>;
}

export interface Choices {
  approvals: Approvals;
  /** By agent file. */
  droppedTools: Decisions<string[]>;
  /** By folder: pi may load its project resources. */
  projectResources: Decisions<boolean>;
  /** By model: it may run although the default cap cannot hold on it. */
  uncappedModels: Decisions<boolean>;
}

/** What the user has decided. It lives in the editor's own state, where no file of the repository can reach it. */
export function createChoices({ workspaceState, globalState, subscriptions }: vscode.ExtensionContext): Choices {
  const changed = new vscode.EventEmitter<void>();
  subscriptions.push(changed);

  function decisions<T>(memento: vscode.Memento, kind: string, schema: z.ZodType<T>): Decisions<T> {
    return {
      get: (name) => schema.safeParse(memento.get(`${kind}:${name}`)).data,
      set: async (name, value) => {
        await memento.update(`${kind}:${name}`, value);
        changed.fire();
      },
    };
  }

  const hashes = decisions(workspaceState, "approved", z.string());
  return {
    approvals: {
      isApproved: ({ file, hash }) => hashes.get(file) === hash,
      approve: ({ file, hash }) => hashes.set(file, hash),
      revoke: (file) => hashes.set(file, undefined),
      onDidChange: changed.event,
    },
    droppedTools: decisions(globalState, "dropped-tools", z.array(z.string())),
    projectResources: decisions(workspaceState, "project-resources", z.boolean()),
    uncappedModels: decisions(globalState, "uncapped", z.boolean()),
  };
}
