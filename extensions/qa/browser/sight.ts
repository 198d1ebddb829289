// Sent to the browser as text, so it may use nothing from outside its own body.

export interface Sight {
  /** Only these words of the element count. */
  text?: string;
  /** For a page as it loads, where a list may still be empty and a banner may lie over it. */
  isAtRest?: boolean;
}

/** Why a person could not see the element, even after scrolling to it. Undefined when they could. */
export function whyUnseen(element: Element, { text, isAtRest }: Sight): string | undefined {
  const DRAWN = "img, svg, canvas, video, iframe, input, select, textarea, button, a, progress, meter, [role=button]";
  const parentOf = (node: Node): Element | undefined =>
    (node as Element).assignedSlot ?? node.parentElement ?? (node.parentNode as ShadowRoot | null)?.host;
  const upFrom = (node?: Element): Element[] => (node ? [node, ...upFrom(parentOf(node))] : []);
  const style = (node: Element) => getComputedStyle(node);
  const alpha = (colour: string) => Number(/(?:^rgba\(.*,|\/) ([\d.]+)\)$/.exec(colour)?.[1] ?? 1);
  const opacity = (node: Element) =>
    upFrom(node)
      .map(style)
      .reduce((all, own) => all * Number(own.opacity) * Number(/opacity\(([\d.]+)/.exec(own.filter)?.[1] ?? 1), 1);

  /** The texts, pictures and controls in a node. */
  const partsOf = (node: Node): (Text | Element)[] => {
    if (node instanceof Text) return node.data.trim() ? [node] : [];
    if (!(node instanceof Element) || node.matches("script, style")) return [];
    const isDrawn = text === undefined && node.matches(DRAWN) && style(node).display !== "contents";
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    const inner = assigned.length > 0 ? assigned : [...(node.shadowRoot ?? node).childNodes];
    return [...(isDrawn ? [node] : []), ...inner.flatMap(partsOf)];
  };

  const boxesOf = (part: Text | Element) => {
    const range = document.createRange();
    range.selectNodeContents(part);
    return [...(part instanceof Text ? range : part).getClientRects()].filter((box) => box.width > 1 && box.height > 1);
  };

  /** Unlike scrollIntoView, it moves only what a person can scroll, and never the page sideways. */
  const scrollTo = (part: Text | Element, owner: Element) => {
    const [root, body] = [document.documentElement, document.body];
    for (const frame of upFrom(owner)) {
      const box = boxesOf(part)[0];
      if (!box) return;
      const { overflowX, overflowY } = style(frame === root && style(root).overflowY === "visible" ? body : frame);
      const { x, y, width, height } =
        frame === root ? new DOMRect(0, 0, 0, innerHeight) : frame.getBoundingClientRect();
      const [left, top] = [box.x - x - width / 2, box.y - y - height / 2];
      if (frame === root && !/hidden|clip/.test(overflowY))
        document.scrollingElement?.scrollBy({ top, behavior: "instant" });
      if (frame !== root && /auto|scroll/.test(overflowX)) frame.scrollBy({ left, behavior: "instant" });
      if (frame !== root && /auto|scroll/.test(overflowY)) frame.scrollBy({ top, behavior: "instant" });
    }
  };

  /** The browser's own hit test knows every way to clip. */
  const problemInView = (part: Text | Element, owner: Element): string | undefined => {
    const points = boxesOf(part).flatMap(({ x, y, width, height }) =>
      [Math.min(4, width / 2), width / 2].flatMap((dx) =>
        [Math.min(8, height / 2), height / 2].map((dy) => [x + dx, y + dy] as const),
      ),
    );
    const inView = points.filter(([x, y]) => x >= 0 && y >= 0 && x < innerWidth && y < innerHeight);
    if (inView.length === 0) return "placed off the page, or clipped away";
    const modal = document.querySelector(":modal");
    // What is inert is left out of hit tests.
    if (upFrom(owner).some((node) => node.hasAttribute("inert")) || (modal && !upFrom(owner).includes(modal))) return;
    // So is what lets clicks through. An animation overrides that without a change to the document.
    const override = owner.animate({ pointerEvents: ["auto", "auto"] }, 1000);
    const stacks = inView.map(([x, y]) => (owner.getRootNode() as Document).elementsFromPoint(x, y));
    override.cancel();
    const isSolid = (node: Element) => alpha(style(node).backgroundColor) === 1 && opacity(node) === 1;
    const problems = stacks.map((stack) => {
      const depth = stack.findIndex((node) => owner.contains(node));
      if (depth < 0) return "clipped away";
      if (isAtRest) return undefined;
      if (stack.slice(0, depth).some(isSolid)) return "covered by another element";
      const isPainted = (node: Element) =>
        alpha(style(node).backgroundColor) > 0 ||
        style(node).backgroundImage !== "none" ||
        node.matches("img, svg, canvas, video") ||
        ["::before", "::after"].some((pseudo) => getComputedStyle(node, pseudo).position === "absolute");
      const behind = [...stack.slice(depth), document.body].find(isPainted);
      const canvas = /dark/.test(style(document.documentElement).colorScheme) ? "" : "rgb(255, 255, 255)";
      const backdrop = behind ? style(behind).backgroundImage === "none" && style(behind).backgroundColor : canvas;
      if (!(part instanceof Text) || !(owner instanceof HTMLElement)) return undefined;
      const { color, textShadow } = style(parentOf(part)!);
      return color === backdrop && textShadow === "none" ? "in the colour of its background" : undefined;
    });
    return problems.includes(undefined) ? undefined : problems[0];
  };

  const problemOf = (part: Text | Element): string | undefined => {
    const chain = upFrom(part instanceof Text ? parentOf(part) : part);
    const owner = chain.find((node) => style(node).display !== "contents")!;
    if (!owner.checkVisibility() || style(chain[0]!).visibility !== "visible") return "hidden";
    const isInkless =
      part instanceof Text &&
      alpha(style(chain[0]!).webkitTextFillColor) < 0.05 &&
      !chain.some((node) => style(node).backgroundClip === "text");
    const look = () => {
      if (isInkless || opacity(owner) < 0.05) return "transparent";
      if (boxesOf(part).length > 0) return problemInView(part, owner);
      return isAtRest && partsOf(element).length === 0 ? undefined : "too small to see";
    };
    // Scrolling may also be what makes it fade in.
    return look() && (scrollTo(part, owner), look());
  };
  const anyOf = (parts: (Text | Element)[]) =>
    parts.some((part) => !problemOf(part)) ? undefined : problemOf(parts[0]!);

  const list = element.closest("select");
  if (list && list !== element) return problemOf(list);
  const parts = partsOf(element);
  if (text !== undefined) {
    const squeezed = (words: string | null) => (words ?? "").replace(/\s/g, "").toLowerCase();
    const start = squeezed(parts.map((part) => part.textContent).join("")).indexOf(squeezed(text));
    let end = 0;
    const holders = parts.filter((part) => {
      const from = end;
      end += squeezed(part.textContent).length;
      return end > start && from < start + squeezed(text).length;
    });
    if (start >= 0) return holders.map(problemOf).find(Boolean);
  }
  // A styled checkbox hides its input, and shows its label or a box around it.
  if (element.matches("input:is([type=checkbox], [type=radio], [type=file]), select")) {
    const around = upFrom(parentOf(element))
      .slice(0, 1)
      .filter((box) => box.getBoundingClientRect().width <= 64);
    return anyOf([element, ...((element as HTMLInputElement).labels ?? []), ...around]);
  }
  return anyOf(parts.length > 0 ? parts : [element]);
}
