// How the graph's nodes are named, coloured and linked to.

/** @import { GraphNode } from "../types.js" */

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, spaced } from "../format.js";
import { address, pageOf } from "../navigation.js";
import { byline } from "../widgets.js";

/** @typedef {{ title: string, href?: string }} Description What to call a node, and its page if it has one. */

/** @type {Record<string, number>} */
const TONE_BY_KIND = {
  session: 0,
  command: 7,
  file: 2,
  error: 4,
  commit: 3,
  pull_request: 5,
  branch: 6,
  note: 1,
  project: 1,
};

export const NODE_KINDS = Object.keys(TONE_BY_KIND);

/** @param {GraphNode} node */
export const nodeTone = ({ kind }) => `tone-${TONE_BY_KIND[kind]}`;

/**
 * The name by which the API finds this very node, and no other that is called the same.
 * @param {GraphNode} node
 */
export const exactName = ({ id }) => `#${id}`;

/**
 * The address of the graph around a node.
 * @param {GraphNode} node
 */
export const graphAround = (node) => address("/graph", { node: exactName(node) });

/** @param {GraphNode} node */
export function nodeByline(node) {
  const kind = h("span", `agent ${nodeTone(node)}`, spaced(node.kind));
  return byline(kind, node.project, count(node.weight, "connection"));
}

/**
 * @param {GraphNode} node
 * @param {AbortSignal} signal
 * @returns {Promise<Description>}
 */
export async function describeNode({ kind, name }, signal) {
  if (kind === "file") return { title: name, href: address("/files", { path: name }) };
  if (kind !== "session") return { title: name };
  // A session's name in the graph is only its id.
  const session = await get("sessions/{ref}", { ref: name }, signal).catch(() => null);
  if (!session) return { title: name };
  return { title: session.title || name, href: pageOf(session.ref) };
}
