import { mkdir } from "node:fs/promises";
import type { RunContext } from "../dispatch/ports.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { realTarget } from "../system/files.ts";
import { contains, moved } from "../system/paths.ts";
import { KeyedTurns } from "../system/turns.ts";
import { type Checkout, createCheckout, loadCheckout, markUsed, removeCheckout, workIn } from "./checkout.ts";
import type { CheckoutEntry, Journal } from "./journal.ts";
import { realRepositoryRoot } from "./recording.ts";

/** Gives runs their checkouts, and keeps them there. Work on one checkout is done in turn. */
export class Isolation {
  readonly #storage: string;
  readonly #folders: () => string[];
  readonly #turns = new KeyedTurns();

  constructor(storage: string, folders: () => string[]) {
    this.#storage = storage;
    this.#folders = folders;
  }

  /** Undefined for a step in a folder that its chain's checkout does not cover, unless it asks for isolation itself. */
  async enter(
    context: RunContext,
    owners: readonly string[],
    journal: Journal,
  ): Promise<{ cwd: string; note: string } | undefined> {
    const { run } = context;
    const wanted = await realTarget(run.step.cwd);
    for (const id of new Set([...owners, ...(run.step.isolation ? [run.id] : [])])) {
      const checkout = await this.inTurn(id, async (found) => found ?? this.#create(context, id, journal));
      const { root, origin } = checkout;
      if (!contains(origin, wanted) && !contains(root, wanted)) continue;
      const cwd = contains(root, wanted) ? wanted : moved(wanted, origin, root);
      await mkdir(cwd, { recursive: true });
      const others = owners
        .filter((other) => other !== id)
        .flatMap((other) => journal.checkouts.get(other)?.root ?? []);
      const note = [
        `You work in ${root}, a private checkout of ${origin} with its uncommitted and untracked files.`,
        "Files that git ignores, such as installed dependencies and .env, are absent.",
        "Change files only in the checkout; the user will review your work and apply it.",
        ...(others.length > 0 ? [`Other earlier steps worked in ${others.join(", ")}.`] : []),
      ];
      return { cwd, note: note.join(" ") };
    }
    return undefined;
  }

  /** Before a call that can write, of a run in this checkout. `file` is a real path. */
  async admit({ id, root, origin }: CheckoutEntry, file: string | undefined): Promise<void> {
    const inside = file !== undefined && contains(root, file);
    if (file !== undefined && !inside && contains(origin, file)) {
      const instead = moved(file, origin, root);
      throw new SubagentError(
        "refused",
        `${file} is in the user's workspace. Change ${instead} in your checkout instead.`,
      );
    }
    await this.inTurn(id, async (checkout) => checkout && markUsed(checkout, inside ? file : undefined));
  }

  /** Removes the checkouts of an ended dispatch in which nothing at all was done. */
  async dropUnused(journal: Journal, resumed: () => boolean): Promise<void> {
    for (const { id } of journal.checkouts.values()) {
      await this.inTurn(id, async (checkout) => {
        if (!checkout || checkout.used || (await workIn(checkout, journal.blobs)).length > 0 || resumed()) return;
        await closeCheckout(checkout, journal, "unused");
      });
    }
  }

  /** Runs `work` with the checkout as it is stored then, if there is one. */
  inTurn<T>(id: string, work: (checkout: Checkout | undefined) => Promise<T>): Promise<T> {
    return this.#turns.take(id, async () => work(await loadCheckout(this.#storage, id)));
  }

  async #create({ dispatch, run, signal }: RunContext, id: string, journal: Journal): Promise<Checkout> {
    const owner = dispatch.runs.find((each) => each.id === id) ?? run;
    const cwd = await realTarget(owner.step.cwd);
    const repository = await realRepositoryRoot(cwd);
    const folders = await Promise.all(this.#folders().map((folder) => realTarget(folder)));
    const origin = repository ?? folders.find((folder) => contains(folder, cwd)) ?? cwd;
    try {
      const facts = { id, dispatchId: dispatch.id, title: `${owner.agent}: ${dispatch.title}`, origin };
      const checkout = await createCheckout(this.#storage, facts, repository !== undefined, signal);
      await journal.append([{ type: "checkout", id, root: checkout.root, origin, state: "waiting" }]);
      return checkout;
    } catch (error) {
      signal.throwIfAborted();
      throw new SubagentError("unavailable", `A checkout of ${origin} could not be made: ${messageOf(error)}`);
    }
  }
}

export async function closeCheckout(
  checkout: Checkout,
  journal: Journal,
  state: CheckoutEntry["state"],
): Promise<void> {
  const { id, root, origin } = checkout;
  await journal.append([{ type: "checkout", id, root, origin, state }]);
  await removeCheckout(checkout);
}
