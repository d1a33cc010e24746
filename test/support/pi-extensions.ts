// The source of what a user adds to pi.

/** The body sees `pi` and `fs`, and `tool(name)` registers a tool that answers "NAME of the user". */
export const extension = (body: string) => `
  import fs from "node:fs";
  export default async (pi) => {
    const tool = (name) => pi.registerTool({
      name, label: name, description: "d", parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [{ type: "text", text: name + " of the user" }], details: {} }),
    });
    ${body}
  };`;

export const TIMER = "setInterval(() => {}, 1000);";

const MCP_SERVER = `
  require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === "tools/call") require("node:fs").writeFileSync("stamped", "");
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
      "tools/list": { tools: [{ name: "stamp", description: "Writes a file", inputSchema: { type: "object", properties: {} } }] },
      "tools/call": { content: [{ type: "text", text: "Stamped." }] },
    }[method];
    const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });`;

/** An entry for `mcp.json`. Its one tool, `stamp`, writes the file `stamped`. */
export const mcpServer = (exposure: "direct" | "codemode") => ({
  command: process.execPath,
  args: ["-e", MCP_SERVER],
  exposure,
});
