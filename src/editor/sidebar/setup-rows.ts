import { basename } from "node:path";
import * as vscode from "vscode";
import type { Consent } from "../../dispatch/ports.ts";
import { projectResources } from "../../pi/inputs.ts";
import { describePi, type PiCommand } from "../../pi/locate.ts";
import { type Circumstances, effectiveModel } from "./definition-rows.ts";
import { coloured, command, row, type Row } from "./rows.ts";

export interface SetupState extends Omit<Circumstances, "consent"> {
  /** Unknown until pi has been looked for. */
  pi: PiCommand | Error | undefined;
  /** By folder, whether a pi that booted there trusted the project. */
  projectTrust: ReadonlyMap<string, boolean>;
  consent: Consent;
  folders: readonly string[];
}

/** What stands between the user and a run, each with its way out. */
export function obstacleRows(state: SetupState): Row[] {
  const { pi, known, folders, projectTrust, consent } = state;
  const warning = { iconPath: coloured("warning", "warning") };
  if (!vscode.workspace.isTrusted) {
    return [
      row("Restricted Mode", "trust this workspace to run agents", "", {
        ...warning,
        ...command("workbench.trust.manage"),
      }),
    ];
  }
  const noModel = known?.models.length === 0 && !effectiveModel({ name: "" }, state).reachable;
  const skipped = folders.filter(
    (folder) => projectTrust.get(folder) === false && !consent.grantsProjectResources(folder),
  );
  return [
    folders.length === 0 &&
      row("Open a folder", "an agent needs one to work in", "folder-opened", command("vscode.openFolder")),
    pi instanceof Error &&
      row("pi does not start", pi.message, "", {
        ...warning,
        ...command("workbench.action.openSettings", "subagent.piPath"),
      }),
    noModel && row("Log in to pi", "no model is available", "", { ...warning, ...command("subagent.login") }),
    ...skipped.map((folder) => resourcesRow(folder, "Skipping project resources", warning)),
  ].filter((each) => each !== false);
}

export function setupRows(state: SetupState): Row[] {
  const { pi, known, folders, consent } = state;
  const { name, origin, reachable } = effectiveModel({ name: "" }, state);
  const chosen = `${name}${reachable ? "" : " (out of reach)"}, from ${origin}`;
  const model = row(
    "Model",
    reachable || known?.models.length ? chosen : "none",
    "sparkle",
    command("subagent.selectModel"),
  );
  const found = pi && !(pi instanceof Error) ? describePi(pi).replace(/^pi /, "") : "check the setup";
  const granted = folders.filter((folder) => consent.grantsProjectResources(folder));
  return [
    model,
    row("pi", found, "terminal", command("subagent.checkSetup")),
    ...granted.map((folder) => resourcesRow(folder, "Loading project resources")),
    row("Get started", "", "book", command("subagent.getStarted")),
  ];
}

function resourcesRow(folder: string, label: string, more: Partial<Row> = {}): Row {
  const description = `${basename(folder)}: ${projectResources(folder).join(", ")}`;
  const tooltip = `${description}\nClick to change whether pi loads these.`;
  return row(label, description, "extensions", {
    tooltip,
    ...command("subagent.toggleProjectResources", folder),
    ...more,
  });
}
