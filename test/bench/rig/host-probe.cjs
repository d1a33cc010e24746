// An extension that starts before ours and observes it. It changes nothing that ours does.
const { subscribe } = require("node:diagnostics_channel");
const { createRequire } = require("node:module");
const vscode = require("vscode");

exports.activate = () => {
  const { extensionPath } = vscode.extensions.getExtension(require("./package.json").observes);
  const probe = (globalThis.benchProbe = { handedAt: 0, spawned: 0, children: new Set() });
  const stamp = () => (probe.handedAt = performance.timeOrigin + performance.now());
  const stamped =
    (handler) =>
    (...args) => (stamp(), handler(...args));

  // Each extension has an API object of its own, which goes by the path that requires it.
  const { window, chat, lm } = createRequire(`${extensionPath}/package.json`)("vscode");
  const { showInputBox } = window;
  window.showInputBox = (...args) => showInputBox(...args).then(stamped((text) => text));
  const { createChatParticipant } = chat;
  chat.createChatParticipant = (id, handler) => createChatParticipant(id, stamped(handler));
  const { registerTool } = lm;
  lm.registerTool = (name, tool) =>
    registerTool(name, Object.assign(tool, { invoke: stamped(tool.invoke.bind(tool)) }));

  subscribe("child_process", ({ process: child }) => {
    if (!new Error().stack.includes(extensionPath)) return;
    probe.spawned++;
    probe.children.add(child);
    child.once("exit", () => probe.children.delete(child));
  });
};
