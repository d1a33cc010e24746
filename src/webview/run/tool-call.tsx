import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Place } from "../../protocol/panel.ts";
import { SHELL_TOOLS } from "../../protocol/tools.ts";
import { isCut, withEllipsis } from "../../run/cut.ts";
import { headline } from "../../run/format.ts";
import type { Item } from "../../run/state.ts";
import { formatPlace, toolLine } from "../../run/tool-line.ts";
import { CodeLink } from "./code-link.tsx";
import { FoldRow, OpenWhole } from "./fold.tsx";
import { act, chosenOpen } from "./page-state.ts";

type Call = Extract<Item, { kind: "tool" }>;
interface Excerpt {
  role: "arguments" | "removed" | "added" | "result";
  text: string;
}

export function ToolCall({ call, place, cwd }: { call: Call; place: Place; cwd: string }): JSX.Element {
  const { runId } = place;
  const { callId, state } = call;
  const chosen = chosenOpen(`${runId} ${callId}`);
  const open = chosen.value ?? false;
  useLayoutEffect(() => {
    if (open) act({ type: "expand", runId, callId });
  }, [open, runId, callId]);

  const line = toolLine(call.name, call.args);
  const path = line.place && formatPlace({ ...line.place, path: within(cwd, line.place.path) });
  const mayExist = state !== "error" || call.name === "edit";
  const icon = { running: "loading~spin", error: "error", ok: line.icon }[state];
  const description = [line.subject, path, state !== "ok" && state].filter(Boolean).join(" ");
  return (
    <div class={`tool ${state}`}>
      <FoldRow
        open={open}
        onToggle={(value) => (chosen.value = value)}
        icon={icon}
        label={line.verb}
        description={description}
      >
        {line.subject && <code class="subject">{line.subject}</code>}
        {path && <span class="path">{mayExist ? <CodeLink place={place}>{path}</CodeLink> : path}</span>}
        <span class="aside">{state === "error" ? headline(withEllipsis(call.output)) || "Stopped" : line.detail}</span>
      </FoldRow>
      {open && <Details excerpts={excerptsOf(call)} place={place} />}
    </div>
  );
}

function Details({ excerpts, place }: { excerpts: Excerpt[]; place: Place }): JSX.Element {
  return (
    <div class="details">
      {excerpts.map(({ role, text }) => (
        <pre class={role} tabIndex={0} role="group" aria-label={role}>
          {withEllipsis(text)}
        </pre>
      ))}
      {excerpts.some(({ text }) => isCut(text)) && <OpenWhole place={place} />}
    </div>
  );
}

function excerptsOf({ name, args, output, state }: Call): Excerpt[] {
  const result: Excerpt = { role: "result", text: output || (state === "running" ? "Running…" : "No output") };
  if (SHELL_TOOLS.includes(name) && typeof args.command === "string") {
    return [{ role: "arguments", text: args.command }, result];
  }
  if (name === "write" && typeof args.content === "string") return [{ role: "added", text: args.content }, result];
  if (name === "edit" && Array.isArray(args.edits) && args.edits.every(isEdit)) {
    const sides = args.edits.flatMap(({ oldText, newText }): Excerpt[] => [
      { role: "removed", text: oldText },
      { role: "added", text: newText },
    ]);
    return [...sides.filter(({ text }) => text !== ""), result];
  }
  if (["read", "ls", "git"].includes(name) || Object.keys(args).length === 0) return [result];
  const lines = Object.entries(args).map(
    ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value, undefined, 2)}`,
  );
  return [{ role: "arguments", text: lines.join("\n") }, result];
}

function isEdit(edit: unknown): edit is { oldText: string; newText: string } {
  if (typeof edit !== "object" || edit === null || !("oldText" in edit && "newText" in edit)) return false;
  return typeof edit.oldText === "string" && typeof edit.newText === "string";
}

function within(folder: string, path: string): string {
  return path.startsWith(folder) && /^[/\\]./.test(path.slice(folder.length)) ? path.slice(folder.length + 1) : path;
}
