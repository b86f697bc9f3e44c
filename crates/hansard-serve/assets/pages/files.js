// A file's history: the sessions that changed or read it, and what was said then.

/** @import { Blame, GraphNode, Token, Visit } from "../types.js" */

import { get } from "../api.js";
import { h, put } from "../dom.js";
import { baseName, count, stripMarkdown, time } from "../format.js";
import { followForm, searchBox } from "../forms.js";
import { emptyState } from "../messages.js";
import { address, pageOf } from "../navigation.js";
import { agentLabel, byline, linkButton, pagedList, subheading } from "../widgets.js";

const TOUCHES_PER_PAGE = 20;
const FILES_PER_PAGE = 30;
const LISTED_COMPANIONS = 10;

/** @param {GraphNode} file */
function fileRow({ name, project, weight }) {
  const href = address("/files", { path: name });
  return h("a", { class: "row", href }, h("h2", "mono", name), byline(project, count(weight, "connection")));
}

/** @param {Blame} touch */
function touchRow(touch) {
  const { session } = touch;
  const verb = touch.changed ? "Changed" : "Read";
  const deed = touch.times > 1 ? `${verb} ${touch.times} times` : verb;
  return h(
    "a",
    { class: touch.changed ? "row touch changed" : "row touch", href: pageOf(touch.ref) },
    byline(h("b", {}, deed), time(touch.time, "minute"), agentLabel(session.agent), session.project, touch.file),
    h("h2", {}, stripMarkdown(touch.asked ?? session.title)),
    touch.said && h("p", "snippet", stripMarkdown(touch.said)),
  );
}

/** @param {GraphNode} file */
function companionChip({ name, weight }) {
  const title = `${name}, in ${count(weight, "session")}`;
  return h("a", { class: "chip", href: address("/files", { path: name }), title }, baseName(name));
}

/**
 * Links to a file's graph, and to the files that change with it.
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function companions(path, signal) {
  const { items } = await get("graph/together", { name: path, limit: LISTED_COMPANIONS }, signal);
  const graphLink = linkButton("Graph", address("/graph", { node: path }));
  return h("div", "chips", graphLink, items.length > 0 && "Changes with", items.map(companionChip));
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
function listTouches(path, signal) {
  const query = { about: path, all: true, limit: TOUCHES_PER_PAGE };
  return pagedList((cursor) => get("blame", { ...query, cursor }, signal), touchRow);
}

/**
 * @param {string | undefined} prefix
 * @param {AbortSignal} signal
 */
function listFiles(prefix, signal) {
  const query = { name: prefix, kind: "file", limit: FILES_PER_PAGE };
  return pagedList((cursor) => get("graph/nodes", { ...query, cursor }, signal), fileRow);
}

/** @param {string | undefined} path */
function noHistory(path) {
  const title = path ? "No session touched that file" : "A file's history";
  return emptyState(title, "Type a file's name, or the end of its path, to see who changed it and why.");
}

/**
 * The history of the file that is named, or else files to choose from.
 * @param {string | undefined} path
 * @param {Token} token
 * @param {AbortSignal} signal
 */
async function drawHistory(path, token, signal) {
  const touches = path ? await listTouches(path, signal) : null;
  // The rest comes from the graph, which a limited token cannot read.
  if (token.limited) return touches ?? noHistory(path);
  if (path && touches) {
    const links = await companions(path, signal).catch(() => null);
    return [links, touches];
  }
  const files = await listFiles(path, signal);
  if (!files) return noHistory(path);
  return [subheading(path ? "Files that start like that" : "Most worked on"), files];
}

/** @param {Visit} visit */
export async function filesPage({ main, url, signal, token }) {
  const box = searchBox("path", "A file's name or path", url.searchParams.get("path"));
  const form = h("form", { role: "search" }, box);
  const results = h("div", "history");
  put(main, form, results);
  if (!box.value) box.focus();
  await followForm(form, results, signal, ({ path }, drawSignal) => drawHistory(path, token, drawSignal));
}
