import * as vscode from "vscode";
import type { Definition } from "../../agents/definition.ts";
import { inert } from "../inert.ts";

/** A row of the Agents view. Commands get the row, and read its `definition`. */
export interface Row extends vscode.TreeItem {
  definition?: Definition;
  children?: () => Row[];
}

export function row(label: string, description: string, icon: string, more: Partial<Row> = {}): Row {
  const tooltip = [label, description].filter(Boolean).join(": ");
  return {
    label: inert(label),
    description: inert(description),
    tooltip,
    iconPath: new vscode.ThemeIcon(icon),
    ...more,
  };
}

export function coloured(icon: string, severity: "error" | "warning"): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(`list.${severity}Foreground`));
}

export function command(name: string, ...args: unknown[]): Pick<Row, "command"> {
  return { command: { command: name, title: "", arguments: args } };
}

export function opens(file: string, line = 1): Pick<Row, "command"> {
  return command("vscode.open", vscode.Uri.file(file), { selection: new vscode.Range(line - 1, 0, line - 1, 0) });
}
