// A file's history: the sessions that changed or read it, and what was said then.

/** @import { Blame, GraphNode, Visit } from "../types.js" */

import { address, get, pageOf } from "../api.js";
import { h, put } from "../dom.js";
import { count, lastPart, time, unmarked } from "../format.js";
import { agent, empty, facts, live, paged, searchBox } from "../widgets.js";

/** @param {GraphNode} file */
const fileRow = ({ name, project, weight }) =>
  h(
    "a",
    { class: "row", href: address("/files", { path: name }) },
    h("h2", "mono", name),
    facts(project, count(weight, "connection")),
  );

/** @param {Blame} touch */
const touchRow = ({ session, ref, file, changed, times, asked, said, time: when }) =>
  h(
    "a",
    { class: changed ? "row touch changed" : "row touch", href: pageOf(ref) },
    facts(
      h("b", {}, `${changed ? "Changed" : "Read"}${times > 1 ? ` ${times} times` : ""}`),
      time(when, "minute"),
      agent(session.agent),
      session.project,
      file,
    ),
    h("h2", {}, unmarked(asked ?? session.title)),
    said && h("p", "snippet", unmarked(said)),
  );

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function companions(path, signal) {
  const { items } = await get("graph/together", { name: path, limit: 10 }, signal);
  const chip = (/** @type {GraphNode} */ { name, weight }) =>
    h(
      "a",
      { class: "chip", href: address("/files", { path: name }), title: `${name}, in ${count(weight, "session")}` },
      lastPart(name),
    );
  return h(
    "div",
    "chips",
    h("a", { class: "button", href: address("/graph", { node: path }) }, "Graph"),
    items.length > 0 && "Changes with",
    items.map(chip),
  );
}

/** @param {Visit} visit */
export async function filesPage({ main, url, signal, token }) {
  const box = searchBox("path", "A file's name or path", url.searchParams.get("path"));
  const [form, list] = [h("form", { role: "search" }, box), h("div", "history")];
  put(main, form, list);
  if (!box.value) box.focus();
  await live(form, list, signal, async ({ path }, signal) => {
    const none = empty(
      path ? "No session touched that file" : "A file's history",
      "Type a file's name, or the end of its path, to see who changed it and why.",
    );
    const touches = path
      ? await paged((cursor) => get("blame", { about: path, all: true, cursor, limit: 20 }, signal), touchRow, none)
      : none;
    if (token.limited) return touches;
    if (touches !== none) return [await companions(path, signal).catch(() => null), touches];
    const files = await paged(
      (cursor) => get("graph/nodes", { name: path, kind: "file", cursor, limit: 30 }, signal),
      fileRow,
      none,
    );
    return [files !== none && h("h3", "day", path ? "Files that start like that" : "Most worked on"), files];
  });
}
