// These functions are sent to the browser as text, so each may use nothing from outside its own body.
import type Axe from "axe-core";

/** Whether a visitor would see any text, picture or control. */
export function showsSomething(): boolean {
  const shows = (node: Node, parent: Element): boolean => {
    if (node instanceof Text) {
      const range = document.createRange();
      range.selectNode(node);
      const hasText = node.data.trim() !== "" && range.getBoundingClientRect().width > 0;
      return hasText && getComputedStyle(parent).visibility === "visible";
    }
    if (!(node instanceof Element)) return false;
    const style = getComputedStyle(node);
    if (style.display === "none" || style.opacity === "0") return false;
    const { width, height } = node.getBoundingClientRect();
    const isDrawn = node.matches("img, svg, canvas, video, iframe, embed, object, input, select, textarea, button");
    const isPicture = isDrawn || style.backgroundImage.includes("url(");
    if (isPicture && width > 1 && height > 1 && style.visibility === "visible") return true;
    return [...node.childNodes, ...(node.shadowRoot?.childNodes ?? [])].some((child) => shows(child, node));
  };
  return shows(document.body ?? document.documentElement, document.documentElement);
}

/** When the page scrolls sideways: how wide it is, and the elements that stick out. */
export function sidewaysOverflow(): { width: number; culprits: string[] } | undefined {
  const root = document.documentElement;
  const { scrollWidth, clientWidth } = document.scrollingElement ?? root;
  const overflow = (element: Element) => getComputedStyle(element).overflowX;
  // The viewport takes its overflow from the root element or, when that sets none, from the body.
  const viewport = overflow(root) === "visible" && document.body ? overflow(document.body) : overflow(root);
  if (scrollWidth <= clientWidth + 1 || viewport === "hidden" || viewport === "clip") return undefined;
  const stickingOut = (element: Element): Element[] => {
    const { left, right } = element.getBoundingClientRect();
    if (getComputedStyle(root).direction === "rtl" ? left < -1 : right > clientWidth + 1) return [element];
    if (overflow(element) !== "visible") return [];
    const inner = [...element.children].flatMap(stickingOut);
    return inner.length === 0 && element.scrollWidth > element.clientWidth + 1 ? [element] : inner;
  };
  const name = ({ localName, id, classList }: Element) =>
    localName + (id ? `#${id}` : classList[0] ? `.${classList[0]}` : "");
  const culprits = stickingOut(document.body ?? root);
  return { width: scrollWidth, culprits: culprits.slice(0, 3).map(name) };
}

/** Serious and critical faults. Needs axe-core in the page. */
export async function accessibilityFaults() {
  const { axe } = window as unknown as { axe: typeof Axe };
  // Preloading would send requests of axe's own, and frames hold other people's pages.
  const { violations } = await axe.run(document, { resultTypes: ["violations"], preload: false, iframes: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, help, nodes }) => ({
      id,
      help,
      targets: nodes.map(({ target }) => target.join(" ")),
      advice: nodes.flatMap(({ any, all, none }) => [...any, ...all, ...none])[0]?.message ?? "",
    }));
}

export function finishAnimations(): void {
  for (const animation of document.getAnimations()) {
    const end = animation.effect?.getComputedTiming().endTime;
    if (Number.isFinite(end) && animation.playbackRate !== 0) animation.finish();
  }
}

/** Playwright's screenshot waits for the fonts with no limit, so those that are overdue are cancelled. */
export async function giveUpOnFonts(waitMs: number): Promise<void> {
  const timer = setTimeout(() => window.stop(), waitMs);
  await document.fonts.ready;
  clearTimeout(timer);
}
