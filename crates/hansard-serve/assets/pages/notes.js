// The list of notes, above which a new one can be written.

/** @import { Choice } from "../forms.js" */
/** @import { Note, Visit } from "../types.js" */

import { get, send } from "../api.js";
import { h, put } from "../dom.js";
import { clip, stripMarkdown } from "../format.js";
import { ALL_PROJECTS, checkbox, EVERY_KIND, followForm, projectChoices, select } from "../forms.js";
import { emptyState } from "../messages.js";
import { pageOf } from "../navigation.js";
import { noteByline } from "../notes/byline.js";
import { NOTE_KINDS, noteEditor } from "../notes/editor.js";
import { actionButton, pagedList } from "../widgets.js";

const PREVIEW_LENGTH = 240;
/** Skills can be listed here, though the editor does not offer to write one. */
const LISTED_KINDS = [EVERY_KIND, ...NOTE_KINDS, { value: "skill" }];
const FOR_ALL_PROJECTS = { value: "", label: "for all projects" };

/** @param {Note} note */
function noteRow(note) {
  return h(
    "a",
    { class: note.fate ? "row past" : "row", href: pageOf(note.ref) },
    h("h2", {}, note.title),
    note.body && h("p", "snippet", stripMarkdown(clip(note.body, PREVIEW_LENGTH))),
    note.fate && h("p", "remark", note.fate),
    noteByline(note),
  );
}

/**
 * @param {Record<string, string>} filter
 * @param {AbortSignal} signal
 */
async function listNotes(filter, signal) {
  const query = { ...filter, all: !filter.project };
  const list = await pagedList((cursor) => get("notes", { ...query, cursor }, signal), noteRow);
  const advice =
    "A note is a decision or a preference that later sessions are told. Write one here, or with `hansard remember`.";
  return list ?? emptyState("No notes here", advice);
}

/**
 * @param {HTMLElement} place
 * @param {Choice[]} projects
 * @param {string} chosenProject
 */
function openEditor(place, projects, chosenProject) {
  const editor = noteEditor({
    project: select("project", "For", projects, chosenProject),
    save: (fields) => send("POST notes", fields),
    cancel: () => put(place),
  });
  put(place, editor);
}

/** @param {Visit} visit */
export async function notesPage({ main, url, signal, token }) {
  const given = url.searchParams;
  const projects = await projectChoices(signal);
  const project = select("project", "Project", [ALL_PROJECTS, ...projects], given.get("project"));
  const form = h(
    "form",
    "filters",
    project,
    select("kind", "Kind", LISTED_KINDS, given.get("kind")),
    checkbox("Pinned", { name: "pinned", value: "true", checked: given.has("pinned") }),
    checkbox("Past ones too", { name: "past", value: "true", checked: given.has("past") }),
  );

  const editorPlace = h("div");
  const writable = token.limited ? projects : [FOR_ALL_PROJECTS, ...projects];
  const newButton = actionButton("New note", () => openEditor(editorPlace, writable, project.value), "primary");
  const header = h("header", "titled", h("h1", {}, "Notes"), token.writes && newButton);

  const results = h("div");
  put(main, header, editorPlace, form, results);
  await followForm(form, results, signal, listNotes);
}
