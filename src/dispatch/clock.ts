/** Beyond this, `setTimeout` fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface ClockOptions {
  /** 0 for none. */
  limitMs: number;
  parent?: Clock;
  onChange(running: boolean): void;
  onTimeout(): void;
}

/** A run's working time. It stands still while the run waits, unless a run that it delegated is working. */
export class Clock {
  readonly #options: ClockOptions;
  #waits = 0;
  #workingChildren = 0;
  #stopped = false;
  #usedMs = 0;
  #since: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: ClockOptions) {
    this.#options = options;
    this.#set(true);
  }

  async waitFor<T>(work: () => Promise<T>): Promise<T> {
    this.#waits++;
    this.#update();
    try {
      return await work();
    } finally {
      this.#waits--;
      this.#update();
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#update();
  }

  #update(): void {
    const running = !this.#stopped && (this.#waits === 0 || this.#workingChildren > 0);
    if (running === (this.#since !== undefined)) return;
    this.#options.onChange(running);
    this.#set(running);
  }

  #set(running: boolean): void {
    const now = Date.now();
    this.#usedMs += now - (this.#since ?? now);
    this.#since = running ? now : undefined;
    this.#arm();
    const { parent } = this.#options;
    if (!parent) return;
    parent.#workingChildren += running ? 1 : -1;
    parent.#update();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    const { limitMs, onTimeout } = this.#options;
    if (!limitMs || this.#since === undefined) return;
    const leftMs = limitMs - this.#usedMs - (Date.now() - this.#since);
    if (leftMs <= 0) onTimeout();
    else this.#timer = setTimeout(() => this.#arm(), Math.min(leftMs, LONGEST_TIMER_MS));
  }
}
