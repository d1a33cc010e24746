import { expect, test } from "vitest";
import { parseRequest } from "../../src/dispatch/request.ts";
import { createRecordReader } from "../../src/pi/lines.ts";
import { isExcluded, matchesTool } from "../../src/protocol/tools.ts";

const task = { agent: "scout", task: "t" };

test.each([
  [undefined, "not valid"],
  [{ task: "t" }, "exactly one"],
  [{ ...task, tasks: [task] }, "exactly one"],
  [{ agent: "scout" }, "no task"],
  [{ ...task, task: " \n" }, "blank"],
  [{ ...task, instructions: "i" }, "either agent or instructions"],
  [{ ...task, tools: ["bash"] }, "whose file decides"],
  [{ ...task, maxcost: 1 }, "maxcost"],
  [{ ...task, maxTurns: -1 }, "maxTurns"],
  [{ ...task, maxCost: Number.NaN }, "maxCost"],
  [{ tasks: [] }, "tasks"],
  [{ tasks: [task], maxTurns: 3 }, "maxTurns belongs in each"],
  [{ chain: [task, { task: "t" }] }, "Step 2"],
  [{ chain: Array(65).fill(task) }, "limit of 64"],
  [{ workflow: "w", task: "t", model: "m" }, "set their own model"],
  [{ ...task, task: "é".repeat(4 * 2 ** 20 + 1) }, "limit of 8 MB"],
])("request %# is refused, naming the cause", (request, cause) => {
  expect(() => parseRequest(request)).toThrow(cause);
});

test("a request at its limits is taken", () => {
  expect(parseRequest({ tasks: Array(64).fill(task) }).mode).toBe("parallel");
  expect(parseRequest({ ...task, task: "é".repeat(4 * 2 ** 20) }).mode).toBe("single");
});

test("pi's records survive a split at every byte, and repeats are not kept", () => {
  const kept = ['{"type":"message_end","text":"汉😀\u2028"}', '{"type":"agent_settled"}'];
  const bytes = Buffer.from(`${kept[0]}\n{"type":"turn_end","text":"汉字汉字汉字汉字"}\n\n${kept[1]}\n`);
  for (let size = 1; size <= bytes.length; size++) {
    const lines: string[] = [];
    const read = createRecordReader((line) => lines.push(line));
    for (let at = 0; at < bytes.length; at += size) read(bytes.subarray(at, at + size));
    expect(lines).toEqual(kept);
  }
});

test("tool patterns", () => {
  const matches = (pattern: string) =>
    ["read", "mcp__a__get", "mcp__b__get_all"].filter((name) => matchesTool(pattern, name));
  expect(["read", "rea", "*", "mcp__a__*", "*__get", "mcp*get*", "read*d"].map((each) => matches(each).length)).toEqual(
    [1, 0, 3, 1, 1, 2, 0],
  );
  expect(isExcluded(["WebFetch"], "web_fetch")).toBe(true);
  expect(isExcluded(["mcp__a__*"], "mcp__ab__get")).toBe(false);
});
