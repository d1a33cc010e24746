const PERCENT_OFF = new Map([
  ["WELCOME", 10],
  ["STAFF", 25],
]);

export function applyDiscount(cents, code) {
  const percent = PERCENT_OFF.get(code) ?? 0;
  return Math.round(cents * (1 - percent / 100));
}
