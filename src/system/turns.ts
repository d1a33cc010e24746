/** Does pieces of work one at a time, in the order given. One that fails does not hold up the next. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<T>(work: () => Promise<T> | T): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => undefined);
    return result;
  }
}

/** The same, with a line of its own for each key. */
export class KeyedTurns {
  readonly #lines = new Map<string, { turns: Turns; waiting: number }>();

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const line = this.#lines.get(key) ?? { turns: new Turns(), waiting: 0 };
    this.#lines.set(key, line);
    line.waiting++;
    return line.turns.take(work).finally(() => {
      if (--line.waiting === 0) this.#lines.delete(key);
    });
  }
}
