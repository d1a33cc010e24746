import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentStats } from "../protocol/api.ts";
import { DEFAULT_FILTER, type Filter, type LedgerView, type Query } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import type { RunStore } from "../run/store.ts";
import { Accounts } from "./accounts.ts";
import { reportOnce } from "./appender.ts";
import { type ExportFormat, exportLines } from "./export.ts";
import { History } from "./history.ts";
import type { Account } from "./journal-reader.ts";
import { JournalWriter } from "./journal-writer.ts";
import { type Line, selectLines } from "./selection.ts";
import { summarise, toAgentStats } from "./statistics.ts";
import { buildView } from "./view.ts";
import { thisWindow } from "./windows.ts";

/** This long after the figures were last asked for, the digest is brought up to date and their memory is freed. */
const IDLE_MS = 30_000;
/** A window that is never asked does the same after its first record, and then after every so many. */
const RECORDS_BETWEEN_DIGESTS = 1000;

export interface LedgerOptions {
  /** This workspace's folder. Those of other workspaces are beside it. */
  storage: string;
  store: RunStore;
  /** The workspace's name, for people. */
  workspace: string;
  /** Called once for a spell of failed writes. Nothing is dropped: they are tried again until they succeed. */
  onWriteError: (error: unknown) => void;
}

export interface Ledger {
  history: History;
  /** This workspace, since the last reset. */
  stats(): Promise<{ agents: AgentStats[] }>;
  /** Each item keeps its identity until some window adds to the figures. */
  accounts(scope: Filter["scope"]): Promise<Account[]>;
  view(query: Query, accounts: Account[]): Promise<LedgerView>;
  export(filter: Filter, format: ExportFormat): Promise<Buffer>;
  reset(): Promise<void>;
  recordModelCall(model: string, tally: Tally): void;
  /** Stops listening, and writes what is left. */
  close(): Promise<void>;
}

/** Records all that the store emits. It touches no file until there is something to write or to read. */
export function openLedger({ store, workspace, onWriteError, ...options }: LedgerOptions): Ledger {
  const storage = resolve(options.storage);
  const window = thisWindow(workspace);
  const observe = reportOnce(onWriteError);
  const journal = new JournalWriter(storage, window, observe);
  const history = new History({ storage, store, window, observe });
  const books = new Accounts(storage, window);
  let idleTimer: NodeJS.Timeout | undefined;
  let nextDigest = 0;

  const subscription = store.subscribe((event, dispatch) => {
    journal.record(event, dispatch);
    history.record(event, dispatch.id);
    if (event.type === "planned" || event.type === "queued" || event.type === "ended") {
      journal.setBeating(store.live().length > 0);
    }
    if (event.type === "ended" && journal.count >= nextDigest) tidyWhenIdle();
  });

  function tidyWhenIdle(): void {
    nextDigest = journal.count + RECORDS_BETWEEN_DIGESTS;
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => void tidy().catch(() => {}), IDLE_MS).unref();
  }

  async function tidy(): Promise<void> {
    await books.read("workspace", () => []);
    await books.digest();
    books.release();
  }

  function accounts(scope: Filter["scope"]): Promise<Account[]> {
    journal.flush();
    tidyWhenIdle();
    return books.read(scope, () => journal.unwritten());
  }

  function select(read: Account[], { period }: Filter): Promise<Line[]> {
    return selectLines(read, period, { windowId: window.id, now: Date.now() });
  }

  return {
    history,
    accounts,
    async stats() {
      const { rows } = await summarise(await select(await accounts("workspace"), DEFAULT_FILTER), "agent");
      return { agents: rows.map(toAgentStats) };
    },
    view: async (query, read) => buildView(query, { accounts: read, lines: await select(read, query) }, history),
    export: async (filter, format) =>
      exportLines(await select(await accounts(filter.scope), filter), { format, filter, workspace }),
    async reset() {
      journal.recordReset();
      // What happens in the marker's own millisecond counts as before it.
      await sleep(2);
    },
    recordModelCall: (model, tally) => journal.recordCall(model, tally),
    async close() {
      subscription.dispose();
      clearTimeout(idleTimer);
      journal.close();
      history.close();
      await books.digest();
    },
  };
}
