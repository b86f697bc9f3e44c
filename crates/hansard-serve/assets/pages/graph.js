// The graph around the node that the address names. Without one, a list of nodes to start from.

/** @import { GraphNode, Visit } from "../types.js" */

import { get } from "../api.js";
import { h, put } from "../dom.js";
import { spaced } from "../format.js";
import { EVERY_KIND, followForm, searchBox, select } from "../forms.js";
import { Explorer } from "../graph/explorer.js";
import { describeNode, graphAround, NODE_KINDS, nodeByline } from "../graph/nodes.js";
import { emptyState } from "../messages.js";
import { pagedList } from "../widgets.js";

const KINDS = [EVERY_KIND, ...NODE_KINDS.map((kind) => ({ value: kind, label: spaced(kind) }))];

/**
 * @param {Visit} visit
 * @param {string} name
 */
async function showExplorer({ main, signal }, name) {
  const { start } = await get("graph/walk", { name, depth: 0 }, signal);
  const explorer = new Explorer(start, signal);
  const hint = h("p", "hint", "Click a node to expand it. Drag to move, scroll to zoom.");
  main.classList.add("wide");
  put(main, h("div", "canvas", explorer.drawing.element, hint), explorer.panel);
  await explorer.expand(start);
}

/**
 * @param {GraphNode} node
 * @param {AbortSignal} signal
 */
function nodeRow(node, signal) {
  const heading = h("h2", {}, node.name);
  describeNode(node, signal).then(({ title }) => put(heading, title));
  return h("a", { class: "row", href: graphAround(node) }, heading, nodeByline(node));
}

/**
 * @param {Record<string, string>} filter
 * @param {AbortSignal} signal
 */
async function listNodes(filter, signal) {
  const list = await pagedList(
    (cursor) => get("graph/nodes", { ...filter, cursor }, signal),
    (node) => nodeRow(node, signal),
  );
  const advice = "Names match from their start. The graph grows as sessions edit files and run commands.";
  return list ?? emptyState("No such node", advice);
}

/** @param {Visit} visit */
async function showNodeSearch({ main, url, signal }) {
  const box = searchBox("name", "Start from a file, a command, an error or a branch", url.searchParams.get("name"));
  const kind = select("kind", "Kind", KINDS, url.searchParams.get("kind"));
  const form = h("form", { role: "search" }, box, h("div", "filters", kind));
  const results = h("div");
  put(main, form, results);
  box.focus();
  await followForm(form, results, signal, listNodes);
}

/** @param {Visit} visit */
export function graphPage(visit) {
  const name = visit.url.searchParams.get("node");
  return name ? showExplorer(visit, name) : showNodeSearch(visit);
}
