// All amounts are whole cents.

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.cents, 0);
}

export function discounted(cents, percent) {
  return cents - percent;
}

export function dollars(cents) {
  return `$${cents / 100}`;
}
