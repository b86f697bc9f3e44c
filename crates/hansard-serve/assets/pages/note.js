// One note, with its sources, its history and the buttons that change it.

/** @import { Note, NoteFields, NoteHistory, Revision, Token, Visit } from "../types.js" */

import { get, send } from "../api.js";
import { h, markWords, put } from "../dom.js";
import { forgetButton } from "../forget.js";
import { clip, spaced, stripMarkdown, time } from "../format.js";
import { prose } from "../markup.js";
import { messageOf, notice } from "../messages.js";
import { go, isNoteRef, pageOf, wordsToMark } from "../navigation.js";
import { noteByline } from "../notes/byline.js";
import { noteEditor, showSaved } from "../notes/editor.js";
import { actionButton, byline, copyToClipboard, subheading } from "../widgets.js";

const PREVIEW_LENGTH = 280;
const NOTE_REF = /n-[0-9a-f]{14}/;

/**
 * A link to an event or a note, with the start of its text. If that cannot be read, the reason is shown.
 * @param {string} ref
 * @param {AbortSignal} signal
 */
async function relatedRow(ref, signal) {
  try {
    const item = await get(isNoteRef(ref) ? "notes/{ref}" : "events/{ref}", { ref }, signal);
    const text = "text" in item ? item.text : item.title;
    const preview = h("p", "snippet", stripMarkdown(clip(text, PREVIEW_LENGTH)));
    return h("a", { class: "row", href: pageOf(ref) }, preview, byline(spaced(item.kind), time(item.time)));
  } catch (error) {
    return h("p", "row snippet", messageOf(error));
  }
}

/**
 * @param {string[]} refs
 * @param {AbortSignal} signal
 */
const relatedRows = (refs, signal) => Promise.all(refs.map((ref) => relatedRow(ref, signal)));

/** @param {Revision} revision */
function revisionRow(revision) {
  const about = byline(
    revision.pinned && "pinned",
    revision.state !== "active" && revision.state,
    revision.kind,
    revision.author ?? revision.origin,
    time(revision.time, "minute"),
  );
  const body = revision.body && h("p", "revision", revision.body);
  return h("div", "row past", h("h2", {}, revision.title), body, about);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
const section = (title, rows) => rows.length > 0 && h("section", {}, subheading(title), rows);

/**
 * Says why a note no longer holds, with a link to the note that took its place if there is one.
 * @param {string} fate
 */
function fateNotice(fate) {
  const successor = fate.match(NOTE_REF)?.[0];
  const reason = successor ? h("a", { href: pageOf(successor) }, fate) : fate;
  return h("p", "notice", "No longer holds: ", reason);
}

/**
 * The revision that the page shows goes with the change, so that it cannot overwrite one that was made since.
 * @param {Note} note
 * @param {NoteFields} fields
 */
function changeNote({ ref, revision }, fields) {
  return send("PATCH notes/{ref}", { ...fields, ref, revision });
}

/**
 * The server refuses this too if the note has been changed since the revision that the page shows.
 * @param {Note} note
 */
function undoLastChange({ ref, revision }) {
  return send("POST notes/{ref}/undo", { ref, revision });
}

/**
 * Saves a new note in place of an old one, with the same project and pin.
 * @param {Note} old
 * @param {NoteFields} fields
 */
function supersedeNote({ ref, pinned, project }, fields) {
  return send("POST notes", { ...fields, supersedes: [ref], pinned, project, global: !project });
}

/**
 * @param {NoteHistory} note
 * @param {Token} token
 * @param {HTMLElement} body The element in which an editor takes the note's place.
 * @param {() => void} cancel
 */
function changeButtons(note, token, body, cancel) {
  function edit() {
    put(body, noteEditor({ note, save: (fields) => changeNote(note, fields), cancel }));
  }

  function supersede() {
    const blank = { ...note, title: "", body: "" };
    const editor = noteEditor({ note: blank, save: (fields) => supersedeNote(note, fields), cancel });
    put(body, notice("Write the note that takes this one's place."), editor);
  }

  const togglePin = () => changeNote(note, { pinned: !note.pinned }).then(showSaved);
  const undo = () => undoLastChange(note).then(showSaved);
  return [
    actionButton("Edit", edit),
    actionButton(note.pinned ? "Unpin" : "Pin", togglePin),
    !note.fate && actionButton("Supersede", supersede),
    note.earlier.length > 0 && actionButton("Undo last change", undo),
    !token.limited && forgetButton(note.ref, "/notes"),
  ];
}

/** @param {Visit} visit */
export async function notePage({ main, url, ref, signal, token }) {
  const note = await get("notes/{ref}", { ref }, signal);
  const [sources, links] = await Promise.all([
    relatedRows(note.source_refs, signal),
    relatedRows(note.link_refs, signal),
  ]);

  const text = prose(note.markup.body ?? []);
  const body = h("div", "note", text);
  const redraw = () => go(pageOf(ref));
  const copyButton = actionButton("Copy ref", () => copyToClipboard(ref));
  body.append(h("div", "actions", token.writes && changeButtons(note, token, body, redraw), copyButton));

  document.title = `${note.title} · Hansard`;
  put(
    main,
    h("header", "heading", h("h1", {}, note.title), noteByline(note)),
    note.fate && fateNotice(note.fate),
    note.conflict && notice("It was edited in two places at once. The next edit settles that."),
    body,
    section("Sources", sources),
    section("Related notes", links),
    section("History", note.earlier.map(revisionRow)),
  );
  markWords(text, wordsToMark(url));
}
