import { EDIT_TOOLS } from "../protocol/tools.ts";
import type { Bridge } from "./state.ts";
import { permitted } from "./tools.ts";

/** What pi adds after a partial read, and what it says instead of a line that is too long. */
const NOTE = /\n\n\[[^\n]*offset=\d+[^\n]*\]$|^\[Line \d+ is [^\n]*\]$/;

/** Models miscount lines. An agent that edits is left without numbers, since it would copy them into its edits. */
export function numberLines(bridge: Bridge): void {
  bridge.pi.on("tool_result", ({ toolName, input, content, isError, parentToolCallId }) => {
    if (toolName !== "read" || isError || parentToolCallId || EDIT_TOOLS.some(permitted(bridge))) return undefined;
    const [block] = content;
    const builtIn = bridge.pi.getAllTools().find(({ name }) => name === "read")?.sourceInfo.source === "builtin";
    if (!builtIn || block?.type !== "text" || block.text.startsWith("Read image file ")) return undefined;

    const end = NOTE.exec(block.text)?.index ?? block.text.replace(/\n$/, "").length;
    if (end === 0) return undefined;
    const first = typeof input.offset === "number" ? Math.max(1, Math.floor(input.offset)) : 1;
    const lines = block.text.slice(0, end).split("\n");
    const text = lines.map((line, index) => `${first + index}: ${line}`).join("\n") + block.text.slice(end);
    return { content: [{ type: "text", text }] };
  });
}
