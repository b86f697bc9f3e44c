// The graph around a node. A click on a node shows more of its edges.

/** @import { Edge, GraphNode, Visit } from "../types.js" */

import { address, get, pageOf } from "../api.js";
import { h, put } from "../dom.js";
import { Drawing, KIND_TONES } from "../drawing.js";
import { clip, count, lastPart, words } from "../format.js";
import { action, empty, facts, failIn, live, paged, searchBox, select } from "../widgets.js";

const PER_CLICK = 14;

/** @param {GraphNode} node */
const kindOf = ({ kind }) => h("span", `agent tone-${KIND_TONES[kind]}`, words(kind));

/**
 * Edges in the order in which to show them: each relation in turn, the best connected first.
 * @param {Edge[]} edges
 */
function varied(edges) {
  /** @type {Record<string, number>} */
  const seen = {};
  const weight = (/** @type {Edge} */ edge) => edge.from.weight + edge.to.weight;
  const turns = edges
    .sort((a, b) => weight(b) - weight(a))
    .map((edge) => {
      seen[edge.relation] = (seen[edge.relation] ?? 0) + 1;
      return { edge, turn: seen[edge.relation] };
    });
  return turns.sort((a, b) => a.turn - b.turn).map(({ edge }) => edge);
}

/**
 * What to call a node, and the page that it has. A session's name in the graph is only its id.
 * @param {GraphNode} node
 * @param {AbortSignal} signal
 * @returns {Promise<{ title: string, href?: string }>}
 */
async function describe({ kind, name }, signal) {
  if (kind === "file") return { title: name, href: address("/files", { path: name }) };
  const session = kind === "session" && (await get("sessions/{ref}", { ref: name }, signal).catch(() => null));
  return session ? { title: session.title || name, href: pageOf(session.ref) } : { title: name };
}

/**
 * @param {Visit} visit
 * @param {string} name
 */
async function explore({ main, signal }, name) {
  const { start } = await get("graph/walk", { name, depth: 0 }, signal);
  /** @type {Map<number, { shown: Edge[], waiting: Edge[], cursor?: string | null }>} */
  const edgesOf = new Map();
  /** @type {Map<number, ReturnType<typeof describe>>} */
  const descriptions = new Map();
  const described = (/** @type {GraphNode} */ node) => {
    const description = descriptions.get(node.id) ?? describe(node, signal);
    descriptions.set(node.id, description);
    return description;
  };
  const panel = h("aside", { "aria-live": "polite" });
  let chosen = start;

  /** @param {GraphNode} node */
  async function expand(node) {
    chosen = node;
    const edges = edgesOf.get(node.id) ?? { shown: [], waiting: [] };
    edgesOf.set(node.id, edges);
    if (!edges.waiting.length && edges.cursor !== null) {
      const page = await get("graph/neighbours", { name: `#${node.id}`, cursor: edges.cursor, limit: 400 }, signal);
      if (edges.cursor !== page.next) Object.assign(edges, { waiting: varied(page.items), cursor: page.next });
    }
    const point = drawing.add(node);
    for (const edge of edges.waiting.splice(0, PER_CLICK)) {
      drawing.connect(edge, point);
      edges.shown.push(edge);
    }
    drawing.select(point);
    drawing.settle();
    for (const other of drawing.points.values()) {
      if (other.node.kind === "session") described(other.node).then(({ title }) => drawing.rename(other, title));
    }
    const [{ title, href }, rows] = await Promise.all([
      described(node),
      Promise.all(edges.shown.map((edge) => edgeRow(node, edge))),
    ]);
    const hasMore = edges.waiting.length > 0 || edges.cursor !== null;
    const actions = h(
      "div",
      "actions",
      href && h("a", { class: "button", href }, "Open"),
      hasMore && action("Show more", () => expand(node)),
      node !== start && h("a", { class: "button", href: address("/graph", { node: `#${node.id}` }) }, "Start here"),
    );
    if (chosen === node)
      put(
        panel,
        facts(kindOf(node), node.project, count(node.weight, "connection")),
        h("h1", {}, clip(title, 200)),
        actions,
        h("ul", {}, rows),
      );
  }

  /**
   * @param {GraphNode} node
   * @param {Edge} edge
   */
  async function edgeRow(node, { from, relation, to, evidence }) {
    const other = from.id === node.id ? to : from;
    const { title } = await described(other);
    const label = from.id === node.id ? `${words(relation)} →` : `← ${words(relation)}`;
    return h(
      "li",
      {},
      h("span", {}, label),
      h("a", { href: evidence && pageOf(evidence), title }, other.kind === "file" ? lastPart(title) : title),
    );
  }

  const drawing = new Drawing((node) => expand(node).catch(failIn(panel)));
  main.classList.add("wide");
  put(
    main,
    h("div", "canvas", drawing.element, h("p", "hint", "Click a node to expand it. Drag to move, scroll to zoom.")),
    panel,
  );
  await expand(start);
}

/** @param {Visit} visit */
export async function graphPage(visit) {
  const { main, url, signal } = visit;
  const name = url.searchParams.get("node");
  if (name) return explore(visit, name);
  const box = searchBox("name", "Start from a file, a command, an error or a branch", url.searchParams.get("name"));
  const kinds = Object.keys(KIND_TONES).map((kind) => [kind, words(kind)]);
  const form = h(
    "form",
    { role: "search" },
    box,
    h("div", "filters", select("kind", "Kind", [["", "Every kind"], ...kinds], url.searchParams.get("kind"))),
  );
  const list = h("div");
  put(main, form, list);
  box.focus();
  await live(form, list, signal, (filter, signal) => {
    const row = (/** @type {GraphNode} */ node) => {
      const title = h("h2", {}, node.name);
      describe(node, signal).then((description) => put(title, description.title));
      return h(
        "a",
        { class: "row", href: address("/graph", { node: `#${node.id}` }) },
        title,
        facts(kindOf(node), node.project, count(node.weight, "connection")),
      );
    };
    const none = empty(
      "No such node",
      "Names match from their start. The graph grows as sessions edit files and run commands.",
    );
    return paged((cursor) => get("graph/nodes", { ...filter, cursor }, signal), row, none);
  });
}
