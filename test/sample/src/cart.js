import { applyDiscount } from "./discounts.js";

const SHIPPING_CENTS = 499;
const FREE_SHIPPING_FROM_CENTS = 5000;

/** All amounts are whole cents. */
export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
}

export function total(items, code) {
  const goods = applyDiscount(subtotal(items), code);
  // TODO: charge nothing for an empty cart.
  return goods + (goods >= FREE_SHIPPING_FROM_CENTS ? 0 : SHIPPING_CENTS);
}
