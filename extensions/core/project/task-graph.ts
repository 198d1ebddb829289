const CYCLE_IDS_SHOWN = 12;

/** One sentence for each dependency that does not exist and for each cycle. Nodes that share an id count as one. */
export function dependencyFaults(nodes: readonly { id: string; dependsOn: string[] }[]): string[] {
  const graph = new Map<string, Set<string>>();
  for (const { id, dependsOn } of nodes) {
    const needs = graph.get(id) ?? new Set();
    for (const need of dependsOn) needs.add(need);
    graph.set(id, needs);
  }
  const missing = [...graph].flatMap(([id, needs]) =>
    [...needs].filter((need) => !graph.has(need)).map((need) => `Task ${id} depends on ${need}, which does not exist.`),
  );
  return [...missing, ...cycles(graph)];
}

/** Depth first, on a stack of our own: a long chain would overflow the call stack. */
function cycles(graph: Map<string, Set<string>>): string[] {
  const sentences: string[] = [];
  const seen = new Set<string>();
  const path: { id: string; needs: Iterator<string> }[] = [];
  const depthOnPath = new Map<string, number>();
  const visit = (id: string) => {
    const needs = graph.get(id);
    if (!needs || seen.has(id)) return;
    seen.add(id);
    depthOnPath.set(id, path.length);
    path.push({ id, needs: needs.values() });
  };
  for (const root of graph.keys()) {
    visit(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.needs.next();
      if (next.done) {
        depthOnPath.delete(top.id);
        path.pop();
        continue;
      }
      const depth = depthOnPath.get(next.value);
      if (depth === undefined) visit(next.value);
      else sentences.push(describeCycle(path, depth));
    }
  }
  return sentences;
}

function describeCycle(path: readonly { id: string }[], from: number): string {
  const shown = path.slice(from, from + CYCLE_IDS_SHOWN).map(({ id }) => id);
  const length = path.length - from;
  if (length === 1) return `Task ${shown[0]} depends on itself.`;
  const hidden = length > shown.length ? [`${length - shown.length} more`] : [];
  return `These tasks depend on each other in a cycle: ${[...shown, ...hidden, shown[0]].join(" -> ")}.`;
}
