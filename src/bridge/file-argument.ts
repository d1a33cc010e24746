import { pathToFileURL } from "node:url";
import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { toolPath } from "../pi/paths.ts";
import { EDIT_TOOLS } from "../protocol/tools.ts";
import { statIfThere } from "../system/files.ts";

const ODD_SPACE = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

/**
 * The file that a `read`, `edit` or `write` will reach. pi's versions each try other spellings of a path, so wherever
 * they could differ, the call is changed to name that file beyond doubt. Otherwise another would be recorded.
 */
export function settleFile({ toolName, input }: ToolCallEvent, cwd: string): string | undefined {
  if (!["read", ...EDIT_TOOLS].includes(toolName) || !("path" in input) || typeof input.path !== "string")
    return undefined;
  const written = toolPath(input.path, cwd);
  const typed = input.path.startsWith("file://") ? written : input.path;
  const tried = toolName === "write" ? [] : spellingsOf(typed).map((path) => toolPath(path, cwd));
  const file = tried.find((path) => statIfThere(path)) ?? written;
  const hasOddSpace = file.search(ODD_SPACE) !== -1;
  if (file !== written || typed.startsWith("@") || typed.search(ODD_SPACE) !== -1)
    input.path = hasOddSpace ? pathToFileURL(file).href : file;
  return file;
}

/** As typed, and then as macOS or a word processor would have named the file. */
function spellingsOf(path: string): string[] {
  const spellings = [path, path.replace(ODD_SPACE, " "), path.replace(/^@/, "")].flatMap((plain) => {
    const curled = plain.replaceAll("'", "\u2019");
    return [plain, plain.replace(/ (?=[ap]m\.)/gi, "\u202f"), plain.normalize("NFD"), curled, curled.normalize("NFD")];
  });
  return [...new Set(spellings)];
}
