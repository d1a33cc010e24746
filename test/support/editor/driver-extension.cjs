// Installed beside the package. It connects to the test process and runs the functions that `evaluate` sends.
const { connect } = require("node:net");
const { runInThisContext } = require("node:vm");
const vscode = require("vscode");

exports.activate = () => {
  const { port, extensionId } = require("./package.json").driver;
  const socket = connect({ port, host: "127.0.0.1", noDelay: true });
  const host = { vscode, require, state: {}, api: async () => vscode.extensions.getExtension(extensionId).activate() };
  const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
  let unread = "";
  socket.setEncoding("utf8").on("data", (data) => {
    const lines = (unread + data).split("\n");
    unread = lines.pop();
    for (const line of lines) void answer(JSON.parse(line));
  });
  socket.on("error", () => socket.destroy());

  async function answer({ id, source, argument }) {
    try {
      send({ id, value: await runInThisContext(`(${source})`)(host, argument) });
    } catch (error) {
      send({ id, error: error?.stack ?? String(error) });
    }
  }
};
