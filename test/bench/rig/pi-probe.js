// A pi extension for a peer's parent. It reports when a prompt's first tool call began and when its last one ended.
export default function (pi) {
  const now = () => performance.timeOrigin + performance.now();
  let span = {};
  pi.on("tool_call", () => {
    span.start ??= now();
  });
  pi.on("tool_execution_end", () => {
    span.end = now();
  });
  pi.on("agent_end", (_event, context) => {
    context.ui.setStatus("bench", JSON.stringify(span));
    span = {};
  });
}
