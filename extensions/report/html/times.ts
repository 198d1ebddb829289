// In the time zone of the machine that writes the page.

export function clock(at: string | number): string {
  return new Date(at).toTimeString().slice(0, 5);
}

export function day(at: string | number): string {
  return new Date(at).toLocaleDateString("en-GB", { weekday: "long", day: "numeric", month: "long", year: "numeric" });
}

/** Such as "GMT+0100". */
export function zone(at: number): string {
  return new Date(at).toTimeString().split(" ")[1] ?? "";
}
