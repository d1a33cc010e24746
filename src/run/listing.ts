import type { STATUS_LABELS } from "./format.ts";

/** Codicons, by name. */
export const STATUS_ICONS: Record<keyof typeof STATUS_LABELS, string> = {
  queued: "circle-large-outline",
  running: "loading~spin",
  ok: "pass",
  budget: "dashboard",
  failed: "error",
  cancelled: "circle-slash",
  skipped: "debug-step-over",
  interrupted: "debug-disconnect",
};

const formats = new Map<string, Intl.DateTimeFormat>();

/** A time, with as much of its date as differs from today's. */
export function formatMoment(at: number): string {
  const [date, now] = [new Date(at), new Date()];
  const options: Intl.DateTimeFormatOptions = {
    ...(date.getFullYear() !== now.getFullYear() && { year: "numeric" }),
    ...(date.toDateString() !== now.toDateString() && { month: "short", day: "numeric" }),
    hour: "numeric",
    minute: "2-digit",
  };
  // Making a format takes far longer than using one.
  const key = Object.keys(options).join();
  const format = formats.get(key) ?? new Intl.DateTimeFormat(undefined, options);
  formats.set(key, format);
  return format.format(date);
}
