import * as vscode from "vscode";
import type { HostTool } from "../../dispatch/ports.ts";
import { withToken } from "./cancellation.ts";
import { textOf } from "./messages.ts";
import { OUR_LM_TOOLS } from "./names.ts";

/** About what pi's own tools return at most. */
const MAX_OUTPUT_CHARS = 50_000;

/** A language-model tool of another extension or an MCP server. The editor asks for its confirmation in a dialog. */
export function editorTool(name: string): HostTool | undefined {
  const tool = OUR_LM_TOOLS.includes(name) ? undefined : vscode.lm.tools.find((each) => each.name === name);
  if (!tool) return undefined;
  return {
    name,
    description: tool.description,
    parameters: { type: "object", properties: {}, ...tool.inputSchema },
    async execute(args, { signal }) {
      const options = { input: args ?? {}, toolInvocationToken: undefined };
      try {
        const { content } = await withToken(signal, (token) => vscode.lm.invokeTool(name, options, token));
        const text = textOf(content) || "The tool returned nothing.";
        if (text.length <= MAX_OUTPUT_CHARS) return text;
        return `${text.slice(0, MAX_OUTPUT_CHARS).toWellFormed()}\n[Cut at ${MAX_OUTPUT_CHARS} of ${text.length} characters.]`;
      } catch (error) {
        const declined = !signal.aborted && error instanceof Error && error.name === "Canceled";
        throw declined ? new Error(`The user did not allow this call of ${name}. Go on without it.`) : error;
      }
    },
  };
}
