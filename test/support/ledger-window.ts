// The process behind `spawnWindow`.
import { openLedger } from "../../src/ledger/ledger.ts";
import { RunStore } from "../../src/run/store.ts";
import type { Order } from "./ledger.ts";

const store = new RunStore();
const errors: unknown[] = [];
const onWriteError = (error: unknown) => errors.push((error as NodeJS.ErrnoException).code);
const ledger = openLedger({ storage: process.argv[2]!, store, workspace: "shop", onWriteError });

async function obey({ emit: [id, events], next }: Order) {
  for (const event of events) store.emit(id, event);
  if (next === "die") process.kill(process.pid, "SIGKILL");
  ledger.history.flush();
  const cost = (await ledger.stats()).agents[0]?.usage.cost;
  process.send!({ errors, cost, output: (await ledger.history.load(id))?.runs[0]?.output });
}

process.on("message", (order: Order) => void obey(order));
process.on("disconnect", () => process.exit());
