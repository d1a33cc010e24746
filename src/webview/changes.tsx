import type { JSX } from "preact";
import type { ChangedFile, ChangesAction, ChangesView } from "../protocol/changes.ts";
import { plural } from "../run/format.ts";
import { IconButton } from "./icon.tsx";
import "./changes.css";

type Act = (action: ChangesAction["action"], file?: string) => void;

const KIND_LETTERS = { added: "A", modified: "M", deleted: "D" } as const;
const CHECKOUT_NOTES = {
  working: "In a checkout of its own. Your workspace is unchanged.",
  waiting: "In a checkout of its own. Your workspace is unchanged until you apply it.",
  applied: "Applied to your workspace.",
  discarded: "Discarded.",
} as const;

/** The files that a run, or a whole dispatch, changed. Draws nothing when there is nothing to say. */
export function Changes({
  view,
  send,
}: {
  view: ChangesView;
  send: (action: ChangesAction) => void;
}): JSX.Element | null {
  const { total, checkout, runId } = view;
  if (total.files === 0 && view.notes.length === 0 && checkout !== "waiting") return null;
  const act: Act = (action, file) => send({ type: "changes", action, runId, file });
  const scope = runId === undefined ? "All" : "Run";
  return (
    <section class="changes" aria-label={runId === undefined ? "Changes of all runs" : "Changes"}>
      <div class="changes-head">
        <h3>
          {total.files === 0 ? "No changes recorded" : `${plural(total.files, "file")} changed`}
          {runId === undefined && " in all"}
        </h3>
        {total.files > 0 && <Lines lines={total} />}
        <span class="changes-actions">
          {total.files > 0 && <Button label="Open Changes" onClick={() => act("open")} />}
          {view.canUndo && <Button label={`Undo ${scope}`} onClick={() => act("undo")} />}
          {view.canRedo && <Button label={`Redo ${scope}`} onClick={() => act("redo")} />}
          {checkout === "waiting" && <Button label="Apply" primary onClick={() => act("apply")} />}
          {checkout === "waiting" && <Button label="Discard" onClick={() => act("discard")} />}
        </span>
      </div>
      {checkout && <p class="changes-note">{CHECKOUT_NOTES[checkout]}</p>}
      {runId === undefined && view.files.length > 0 && (
        <p class="changes-note">These could belong to more than one run:</p>
      )}
      {view.files.length > 0 && (
        <ul class="changes-files">
          {view.files.map((file) => (
            <File key={file.id} file={file} undoable={view.canUndo || view.canRedo} act={act} />
          ))}
        </ul>
      )}
      {view.unlisted > 0 && <p class="changes-note">And {view.unlisted} more. Open Changes shows them all.</p>}
      {view.notes.map((note) => (
        <p key={note} class="changes-note">
          {note}
        </p>
      ))}
    </section>
  );
}

function File({ file, undoable, act }: { file: ChangedFile; undoable: boolean; act: Act }): JSX.Element {
  const slash = file.path.lastIndexOf("/");
  const undone = file.state === "undone";
  const toggle = `${undone ? "Redo" : "Undo"} ${file.path}`;
  return (
    <li class={`changes-file changes-${file.state}`}>
      <button
        type="button"
        class="changes-open"
        title={`${file.path} (${file.kind})`}
        aria-description={`Opens the diff of this ${file.kind} file`}
        disabled={file.state === "unkept"}
        onClick={() => act("open", file.id)}
      >
        <span class={`changes-kind changes-${file.kind}`}>{KIND_LETTERS[file.kind]}</span>
        <span class="changes-name">{file.path.slice(slash + 1)}</span>
        <span class="changes-folder">{file.path.slice(0, Math.max(0, slash))}</span>
      </button>
      {file.shell && (
        <span class="changes-tag" title="Seen during a shell command, so it may be someone else's change">
          shell
        </span>
      )}
      {undone && <span class="changes-tag">undone</span>}
      {file.state === "conflict" && <Button label="Show Conflict" onClick={() => act("conflict", file.id)} />}
      {file.state === "unkept" ? (
        <span class="changes-tag" title="No copy could be kept, so this change cannot be shown or undone">
          no copy
        </span>
      ) : file.lines ? (
        <Lines lines={file.lines} />
      ) : (
        <span class="changes-tag">binary</span>
      )}
      {undoable && file.state !== "unkept" && (
        <IconButton
          icon={undone ? "redo" : "discard"}
          label={toggle}
          onClick={() => act(undone ? "redo" : "undo", file.id)}
        />
      )}
    </li>
  );
}

function Lines({ lines }: { lines: { added: number; removed: number } }): JSX.Element {
  return (
    <span class="changes-lines" title={`${plural(lines.added, "line")} added, ${lines.removed} removed`}>
      <span class="changes-added">+{lines.added}</span> <span class="changes-deleted">−{lines.removed}</span>
    </span>
  );
}

function Button({ label, primary, onClick }: { label: string; primary?: boolean; onClick: () => void }): JSX.Element {
  return (
    <button type="button" class={primary ? "primary" : undefined} onClick={onClick}>
      {label}
    </button>
  );
}
