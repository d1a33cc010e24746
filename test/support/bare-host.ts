// A host in a process of its own, for a test to kill. It gives one task to one pi, and never answers `afterWrite`.
import { DIST } from "../../scripts/paths.ts";
import { createPi } from "../../src/pi/runtime.ts";
import { bareBinding } from "./bare-binding.ts";

const [cwd = "", piPath] = process.argv.slice(2);
const { spares } = createPi({
  dist: DIST,
  storage: cwd,
  env: process.env,
  extraPath: [],
  piPath: () => piPath,
  lookahead: () => 0,
  log: console.log,
});
const key = { cwd, approve: false, extensions: true };
const { child, inventory } = await spares.take({ key }, new AbortController().signal);
child.bridge.handlers = {
  beforeWrite: () => undefined,
  afterWrite: () => new Promise(() => console.log("Holding afterWrite")),
};
await child.bridge.call("start", { text: "Go", advice: { lastTurn: false }, binding: bareBinding(inventory) });
