// One note, with its sources and its history.

/** @import { Revision, Visit } from "../types.js" */

import { get, go, pageOf, send } from "../api.js";
import { h, markWords, put } from "../dom.js";
import { clip, time, unmarked, words } from "../format.js";
import { prose } from "../markup.js";
import { action, copy, facts, forgetButton } from "../widgets.js";
import { noteFacts, noteForm, showSaved } from "./notes.js";

/**
 * A link to an event or a note, with the start of its text.
 * @param {string} ref
 * @param {AbortSignal} signal
 */
async function related(ref, signal) {
  const found = ref.startsWith("n-") ? get("notes/{ref}", { ref }, signal) : get("events/{ref}", { ref }, signal);
  return found.then(
    (item) =>
      h(
        "a",
        { class: "row", href: pageOf(ref) },
        h("p", "snippet", unmarked(clip("text" in item ? item.text : item.title, 280))),
        facts(words(item.kind), time(item.time)),
      ),
    (error) => h("p", "row snippet", error.message),
  );
}

/** @param {Revision} revision */
const revisionRow = (revision) =>
  h(
    "div",
    "row past",
    h("h2", {}, revision.title),
    revision.body && h("p", "revision", revision.body),
    facts(
      revision.pinned && "pinned",
      revision.state !== "active" && revision.state,
      revision.kind,
      revision.author ?? revision.origin,
      time(revision.time, "minute"),
    ),
  );

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
const section = (title, rows) => rows.length > 0 && h("section", {}, h("h3", "day", title), rows);

/** @param {Visit} visit */
export async function notePage({ main, url, ref, signal, token }) {
  const note = await get("notes/{ref}", { ref }, signal);
  const [sources, links] = await Promise.all(
    [note.source_refs, note.link_refs].map((refs) => Promise.all(refs.map((other) => related(other, signal)))),
  );
  const reload = () => go(pageOf(ref));
  // With the revision that this page shows, a change cannot overwrite one that was made since.
  const seen = { ref, revision: note.revision };
  const change = (/** @type {Record<string, unknown>} */ fields) => send("PATCH notes/{ref}", { ...fields, ...seen });
  const replace = (/** @type {Record<string, unknown>} */ fields) =>
    send("POST notes", {
      ...fields,
      supersedes: [ref],
      pinned: note.pinned,
      project: note.project,
      global: !note.project,
    });
  const edits = [
    action("Edit", () => put(body, noteForm(note, change, reload))),
    action(note.pinned ? "Unpin" : "Pin", () => change({ pinned: !note.pinned }).then(showSaved)),
    !note.fate &&
      action("Supersede", () =>
        put(
          body,
          h("p", "notice", "Write the note that takes this one's place."),
          noteForm({ ...note, title: "", body: "" }, replace, reload),
        ),
      ),
    note.earlier.length > 0 && action("Undo last change", () => send("POST notes/{ref}/undo", seen).then(showSaved)),
    !token.limited && forgetButton(ref, "/notes"),
  ];
  /** @type {HTMLElement} */
  const body = h(
    "div",
    "note",
    prose(note.markup.body ?? []),
    h(
      "div",
      "actions",
      token.writes && edits,
      action("Copy ref", () => copy(ref)),
    ),
  );
  const successor = note.fate?.match(/n-[0-9a-f]{14}/)?.[0];
  document.title = `${note.title} · Hansard`;
  put(
    main,
    h("header", "heading", h("h1", {}, note.title), noteFacts(note)),
    note.fate &&
      h("p", "notice", "No longer holds: ", successor ? h("a", { href: pageOf(successor) }, note.fate) : note.fate),
    note.conflict && h("p", "notice", "It was edited in two places at once. The next edit settles that."),
    body,
    section("Sources", sources),
    section("Related notes", links),
    section("History", note.earlier.map(revisionRow)),
  );
  markWords(body.children[0], url.searchParams.get("mark")?.split(" ") ?? []);
}
