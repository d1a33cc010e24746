import * as z from "zod";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { git, gitFields } from "./git.ts";
import { headOrEmptyTree } from "./objects.ts";

const MAX_OUTPUT_BYTES = 50_000;
const UNTRACKED_SHOWN = 50;

const argumentsSchema = z.strictObject({
  command: z.enum(["status", "diff", "log", "show", "blame"]),
  rev: z.string().optional(),
  path: z.string().optional(),
  staged: z.boolean().optional(),
  stat: z.boolean().optional(),
  start: z.int().min(1).optional(),
  limit: z.int().min(1).optional(),
});
type Arguments = z.infer<typeof argumentsSchema>;

/** The `git` tool of agents that must not write. Nothing that a model sends can become an option. */
export const gitTool = {
  name: "git",
  description:
    "Read the git repository. diff without rev shows all uncommitted changes. show with rev COMMIT:FILE prints an old file.",
  parameters: {
    type: "object",
    required: ["command"],
    properties: {
      command: { type: "string", enum: argumentsSchema.shape.command.options },
      rev: { type: "string", description: "Commit or range, e.g. HEAD~1 or main...HEAD" },
      path: { type: "string" },
      staged: { type: "boolean", description: "diff: staged changes only" },
      stat: { type: "boolean", description: "List files instead of patches" },
      start: { type: "integer", description: "blame: first line" },
      limit: { type: "integer", description: "log: commits; blame: lines" },
    },
  },
  async execute(input: unknown, { run, signal }: { run: { cwd: string }; signal?: AbortSignal }): Promise<string> {
    const args = parse(input);
    try {
      const command = await commandLine(args, run.cwd);
      const { stdout, cut } = await git(run.cwd, command, { signal, maxBytes: MAX_OUTPUT_BYTES });
      const parts = [
        stdout.toString().replace(/\n$/, ""),
        cut ? `[Cut at ${MAX_OUTPUT_BYTES} bytes. Ask for less with path, stat, start or limit.]` : "",
        await untrackedNote(args, run.cwd, signal),
      ];
      return parts.filter(Boolean).join("\n\n") || (args.command === "diff" ? "No differences." : "Nothing to show.");
    } catch (error) {
      signal?.throwIfAborted();
      throw new SubagentError("invalid", explain(messageOf(error)));
    }
  },
};

function parse(input: unknown): Arguments {
  // Some providers fill every optional field, with null or an empty value.
  const given = Object.entries(input ?? {}).filter(([, value]) => value !== null && value !== "" && value !== 0);
  const { data, error } = argumentsSchema.safeParse(Object.fromEntries(given));
  if (error) {
    const fields = Object.keys(argumentsSchema.shape).join(", ");
    throw new SubagentError("invalid", `${z.prettifyError(error)}\nThis tool only reads, and takes only: ${fields}.`);
  }
  if (data.rev?.startsWith("-")) {
    throw new SubagentError(
      "invalid",
      "rev takes no options. Give one commit or range, such as HEAD~1 or main...HEAD.",
    );
  }
  return data;
}

async function commandLine(args: Arguments, cwd: string): Promise<string[]> {
  const rev = args.rev ? [args.rev] : [];
  const paths = ["--", ...(args.path ? [args.path] : [])];
  const stat = args.stat ? ["--stat=200"] : [];
  switch (args.command) {
    case "status":
      return ["status", "--short", "--branch", "--untracked-files=all", ...paths];
    case "diff":
      if (args.staged) return ["diff", "--cached", ...stat, ...rev, ...paths];
      return ["diff", ...stat, args.rev ?? (await headOrEmptyTree(cwd)), ...paths];
    case "log":
      return ["log", `-${args.limit ?? 20}`, "--date=short", "--format=%h %ad %an: %s", ...stat, ...rev, ...paths];
    case "show":
      return ["show", ...stat, ...rev, ...paths];
    case "blame": {
      if (!args.path) throw new SubagentError("invalid", "blame needs a path.");
      const lines = args.start || args.limit ? [`-L${args.start ?? 1},${args.limit ? `+${args.limit}` : ""}`] : [];
      return ["blame", "--date=short", ...lines, ...rev, ...paths];
    }
  }
}

/** A diff leaves out new files, which a reviewer would then never hear of. */
async function untrackedNote(args: Arguments, cwd: string, signal: AbortSignal | undefined): Promise<string> {
  if (args.command !== "diff" || args.staged || args.rev?.includes("..")) return "";
  const query = ["ls-files", "-z", "--others", "--exclude-standard", "--", args.path ?? "."];
  const files = await gitFields(cwd, query, { signal, maxBytes: MAX_OUTPUT_BYTES });
  if (files.length === 0) return "";
  const more = files.length > UNTRACKED_SHOWN ? ["(and more: see status)"] : [];
  return ["Untracked files, not in the diff (read them):", ...files.slice(0, UNTRACKED_SHOWN), ...more].join("\n");
}

function explain(message: string): string {
  if (/not a git repository/i.test(message)) return "This folder is not in a git repository. Read the files instead.";
  if (/bad revision|unknown revision|bad object|invalid object name/i.test(message)) {
    return `${message}\nrev is one commit or range, and files go in path. Use log to see the commits.`;
  }
  if (/no such path|outside repository/i.test(message)) {
    return `${message}\npath is relative to your working folder. Use status or ls to see the files.`;
  }
  return message;
}
