import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { toolPath } from "../pi/paths.ts";

const DEFAULT_LIMIT = 1000;

/** pi's `find` needs fd, which it cannot download offline. The editor ships ripgrep, which lists files as well. */
export function findWithoutFd(pi: ExtensionAPI): void {
  pi.on("tool_result", async ({ toolName, isError, content: [block], input }, { cwd, signal }) => {
    if (toolName !== "find" || !isError || block?.type !== "text" || !block.text.startsWith("fd is not available")) {
      return undefined;
    }
    const folder = toolPath(typeof input.path === "string" ? input.path : ".", cwd);
    const args = ["--no-config", "--files", "--null", "--hidden", "--no-require-git", "--glob=!.git", "--", folder];
    const { stdout, code } = await pi.exec("rg", args, { signal });
    if (code > 1 && stdout === "") return undefined;

    const { default: picomatch } = await import("picomatch");
    const pattern = String(input.pattern).replace(/^\.\//, "");
    const matches = picomatch(pattern.startsWith("**/") ? pattern : `**/${pattern}`, { dot: true });
    const files = stdout.split("\0").map((file) => file.slice(folder.length + 1).replaceAll("\\", "/"));
    const folders = [...new Set(files.flatMap(foldersOf))].filter((name) => matches(name)).map((name) => `${name}/`);
    const found = [...folders, ...files.filter((file) => file !== "" && matches(file))].toSorted();
    const limit = typeof input.limit === "number" ? Math.max(1, input.limit) : DEFAULT_LIMIT;
    const more = found.length > limit ? `\n\n[${found.length - limit} more not shown]` : "";
    const text = found.length === 0 ? "No file matches." : found.slice(0, limit).join("\n") + more;
    return { content: [{ type: "text", text }], isError: false };
  });
}

function foldersOf(file: string): string[] {
  return Array.from(file.matchAll(/\//g), ({ index }) => file.slice(0, index));
}
