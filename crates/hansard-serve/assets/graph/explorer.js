// The graph around a node, beside a panel about the chosen node. A click on a node shows more of its edges.

/** @import { Edge, GraphNode } from "../types.js" */
/** @import { Description } from "./nodes.js" */

import { get } from "../api.js";
import { h, put } from "../dom.js";
import { baseName, clip, spaced } from "../format.js";
import { showError } from "../messages.js";
import { pageOf } from "../navigation.js";
import { actionButton, linkButton } from "../widgets.js";
import { Drawing } from "./drawing.js";
import { describeNode, exactName, graphAround, nodeByline } from "./nodes.js";

/**
 * A node's edges, as far as they have been fetched.
 * @typedef {object} Neighbourhood
 * @property {Edge[]} shown
 * @property {Edge[]} waiting Fetched, but not shown yet.
 * @property {string | null} cursor Where the next page starts.
 * @property {boolean} isFetched Whether the last page has arrived.
 */

const EDGES_PER_CLICK = 14;
const EDGES_PER_REQUEST = 400;
const TITLE_LENGTH = 200;

/** @param {Edge} edge */
const weightOf = (edge) => edge.from.weight + edge.to.weight;

/**
 * Edges in the order in which to show them: one of each relation in turn, the best connected first.
 * @param {Edge[]} edges
 */
function interleaveRelations(edges) {
  /** @type {Map<string, number>} */
  const countByRelation = new Map();
  const ranked = [];
  for (const edge of edges.toSorted((a, b) => weightOf(b) - weightOf(a))) {
    const rank = countByRelation.get(edge.relation) ?? 0;
    countByRelation.set(edge.relation, rank + 1);
    ranked.push({ edge, rank });
  }
  ranked.sort((a, b) => a.rank - b.rank);
  return ranked.map(({ edge }) => edge);
}

export class Explorer {
  /** @type {Map<number, Neighbourhood>} */
  neighbourhoods = new Map();
  /** @type {Map<number, Promise<Description>>} */
  descriptions = new Map();
  panel = h("aside", { "aria-live": "polite" });

  /**
   * @param {GraphNode} start
   * @param {AbortSignal} signal
   */
  constructor(start, signal) {
    this.start = start;
    this.chosen = start;
    this.signal = signal;
    this.drawing = new Drawing((node) => {
      this.expand(node).catch((error) => showError(this.panel, error));
    });
  }

  /**
   * Chooses a node, and shows its next few edges.
   * @param {GraphNode} node
   */
  async expand(node) {
    this.chosen = node;
    const edges = this.neighbourhoodOf(node);
    if (edges.waiting.length === 0 && !edges.isFetched) await this.fetchEdges(node, edges);
    const point = this.drawing.addNode(node);
    for (const edge of edges.waiting.splice(0, EDGES_PER_CLICK)) {
      this.drawing.addEdge(edge, point);
      edges.shown.push(edge);
    }
    this.drawing.markChosen(point);
    this.drawing.settle();
    this.labelSessions();
    await this.fillPanel(node, edges);
  }

  /** @param {GraphNode} node */
  neighbourhoodOf(node) {
    const edges = this.neighbourhoods.get(node.id) ?? { shown: [], waiting: [], cursor: null, isFetched: false };
    this.neighbourhoods.set(node.id, edges);
    return edges;
  }

  /**
   * @param {GraphNode} node
   * @param {Neighbourhood} edges
   */
  async fetchEdges(node, edges) {
    const query = { name: exactName(node), cursor: edges.cursor, limit: EDGES_PER_REQUEST };
    const page = await get("graph/neighbours", query, this.signal);
    // Two quick clicks fetch the same page, which must be taken only once.
    const isLast = page.next === null;
    const isTaken = edges.cursor === page.next && edges.isFetched === isLast;
    if (isTaken) return;
    edges.waiting = interleaveRelations(page.items);
    edges.cursor = page.next;
    edges.isFetched = isLast;
  }

  /** @param {GraphNode} node */
  describe(node) {
    const description = this.descriptions.get(node.id) ?? describeNode(node, this.signal);
    this.descriptions.set(node.id, description);
    return description;
  }

  /** Replaces the sessions' ids in the drawing with their titles, as those arrive. */
  labelSessions() {
    for (const point of this.drawing.points.values()) {
      if (point.node.kind !== "session") continue;
      this.describe(point.node).then(({ title }) => this.drawing.rename(point, title));
    }
  }

  /**
   * @param {GraphNode} node
   * @param {Neighbourhood} edges
   */
  async fillPanel(node, edges) {
    const description = this.describe(node);
    const rows = await Promise.all(edges.shown.map((edge) => this.edgeRow(node, edge)));
    const { title, href } = await description;
    // The reader may have chosen another node while the titles were being fetched.
    if (this.chosen !== node) return;
    const hasMore = edges.waiting.length > 0 || !edges.isFetched;
    const actions = h(
      "div",
      "actions",
      href && linkButton("Open", href),
      hasMore && actionButton("Show more", () => this.expand(node)),
      node !== this.start && linkButton("Start here", graphAround(node)),
    );
    put(this.panel, nodeByline(node), h("h1", {}, clip(title, TITLE_LENGTH)), actions, h("ul", {}, rows));
  }

  /**
   * @param {GraphNode} node
   * @param {Edge} edge
   */
  async edgeRow(node, { from, relation, to, evidence }) {
    const isOutgoing = from.id === node.id;
    const other = isOutgoing ? to : from;
    const { title } = await this.describe(other);
    const label = isOutgoing ? `${spaced(relation)} →` : `← ${spaced(relation)}`;
    const name = other.kind === "file" ? baseName(title) : title;
    return h("li", {}, h("span", {}, label), h("a", { href: evidence && pageOf(evidence), title }, name));
  }
}
