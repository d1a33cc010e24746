import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import type { DispatchSummary, RunSummary } from "../../ledger/summary.ts";
import { formatTally, headline, STATUS_LABELS } from "../../run/format.ts";
import { inert } from "../inert.ts";
import type { RunAddress } from "./choose.ts";
import { describeDispatch, describeRun, statusIcon } from "./labels.ts";

const PAGE = 50;
/** Leaves room for the cost in a sidebar of the usual width. The hover has the rest. */
const LABEL_LENGTH = 26;

/** An element is also the argument of the commands in its menu. */
type Element = (RunAddress & { dispatch: DispatchSummary; run?: RunSummary }) | "older";

type Listing = Awaited<ReturnType<History["list"]>>;

export class RunsTree implements vscode.TreeDataProvider<Element> {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #history: History;
  #limit = PAGE;
  #listing: Listing | undefined;
  #day = new Date().toDateString();

  constructor(history: History) {
    this.#history = history;
  }

  showMore(): void {
    this.#limit += PAGE;
  }

  /** Redraws only for a change, since a redraw closes a hover. */
  async refresh(): Promise<void> {
    const [listing, day] = [await this.#history.list(this.#limit), new Date().toDateString()];
    const stale = this.#listing && (day !== this.#day || JSON.stringify(listing) !== JSON.stringify(this.#listing));
    [this.#listing, this.#day] = [listing, day];
    if (stale) this.#changed.fire();
  }

  async getChildren(element?: Element): Promise<Element[]> {
    if (element === "older") return [];
    if (element) {
      const { dispatchId, dispatch } = element;
      return childrenOf(element).map((run) => ({ dispatchId, runId: run.id, dispatch, run }));
    }
    if (!this.#listing) await this.refresh();
    const { dispatches = [], more } = this.#listing ?? {};
    const elements = dispatches.map((dispatch): Element => ({ dispatchId: dispatch.id, dispatch }));
    return more ? [...elements, "older"] : elements;
  }

  getTreeItem(element: Element): vscode.TreeItem {
    if (element === "older") {
      const command = { command: "subagent.showOlderRuns", title: "Show Older Runs" };
      return { id: element, label: command.title, iconPath: new vscode.ThemeIcon("ellipsis"), command };
    }
    const { dispatchId, runId, dispatch, run } = element;
    const { status, tally } = run ?? dispatch;
    const [label, description] = run ? [run.agent, describeRun(run)] : [dispatch.title, describeDispatch(dispatch)];
    const { Collapsed, None } = vscode.TreeItemCollapsibleState;
    const agents = [...new Set((run ? [run] : dispatch.runs).map(({ agent }) => agent))].join(", ");
    const when = new Date(dispatch.at).toLocaleString();
    return {
      id: run ? `${dispatchId}/${run.id}` : dispatchId,
      label: inert(headline(label, LABEL_LENGTH)),
      description: inert(description),
      tooltip: [run?.task ?? dispatch.title, `${agents} · ${STATUS_LABELS[status]} · ${when}`, formatTally(tally)].join(
        "\n",
      ),
      accessibilityInformation: { label: `${label}, ${description}` },
      iconPath: statusIcon(status),
      collapsibleState: childrenOf(element).length > 0 ? Collapsed : None,
      contextValue: abilitiesOf(dispatch, run).join(" "),
      command: { command: "subagent.showRun", title: "Show Run", arguments: [dispatchId, runId] },
    };
  }

  dispose(): void {
    this.#changed.dispose();
  }
}

function childrenOf({ dispatch, runId }: Exclude<Element, "older">): RunSummary[] {
  return dispatch.runs.length === 1 ? [] : dispatch.runs.filter(({ parentId }) => parentId === runId);
}

/** The words that the menus' `when` clauses look for. */
function abilitiesOf(dispatch: DispatchSummary, run: RunSummary | undefined): string[] {
  if (dispatch.elsewhere) return ["elsewhere"];
  const runs = run ? [run] : dispatch.runs;
  const isLive = ({ status }: RunSummary): boolean => status === "running" || status === "queued";
  const stopped = (each: RunSummary): boolean =>
    !isLive(each) && !each.replaced && !["ok", "skipped"].includes(each.status);
  const abilities = {
    here: true,
    dispatch: !run,
    live: runs.some(isLive),
    stopped: runs.some(stopped),
    session: runs.some(({ started }) => started),
    deletable: !run && dispatch.status !== "running",
  };
  return Object.entries(abilities).flatMap(([word, holds]) => (holds ? [word] : []));
}
