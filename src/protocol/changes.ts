import * as z from "zod";

const changedFileSchema = z.object({
  /** Names the file in an action. */
  id: z.string(),
  /** Workspace-relative with "/"; absolute outside the workspace. */
  path: z.string(),
  kind: z.enum(["added", "modified", "deleted"]),
  /** Absent for a binary file. */
  lines: z.object({ added: z.number(), removed: z.number() }).optional(),
  /** Seen during a shell command, so it may be someone else's. */
  shell: z.boolean(),
  /** `unkept`: a version of it could not be stored, so it can be neither shown nor undone. */
  state: z.enum(["present", "undone", "conflict", "unkept"]),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

/** What a card shows of the changes of a run, or of a whole dispatch. */
export const changesViewSchema = z.object({
  /** Absent for the dispatch, whose `files` are those that belong to no one run. */
  runId: z.string().optional(),
  /** The first of them, if there are very many. */
  files: z.array(changedFileSchema),
  /** Over all files; for the dispatch, over all its runs too. */
  total: z.object({ files: z.number(), added: z.number(), removed: z.number() }),
  unlisted: z.number(),
  canUndo: z.boolean(),
  canRedo: z.boolean(),
  /** Set where the work was done in a checkout of its own. */
  checkout: z.enum(["working", "waiting", "applied", "discarded"]).optional(),
  /** What could not be recorded. */
  notes: z.array(z.string()),
});
export type ChangesView = z.infer<typeof changesViewSchema>;

export const changesActionSchema = z.object({
  type: z.literal("changes"),
  action: z.enum(["open", "undo", "redo", "conflict", "apply", "discard"]),
  /** Absent for the whole dispatch. */
  runId: z.string().optional(),
  /** The `id` of one file. Absent for all. */
  file: z.string().optional(),
});
export type ChangesAction = z.infer<typeof changesActionSchema>;
