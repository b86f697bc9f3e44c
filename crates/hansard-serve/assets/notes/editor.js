// The form in which a note is written or edited.

/** @import { Note, NoteFields, Revision } from "../types.js" */

import { h } from "../dom.js";
import { choicesOf, select } from "../forms.js";
import { toast } from "../messages.js";
import { go, pageOf } from "../navigation.js";
import { actionButton } from "../widgets.js";

export const NOTE_KINDS = choicesOf(["decision", "preference", "fact", "fix", "pattern", "diary", "task"]);
const STATUSES = choicesOf(["open", "doing", "done", "dropped"]);
const IMPORTANCES = ["1", "2", "3", "4", "5"].map((level) => ({ value: level, label: `importance ${level}` }));
const DEFAULT_KIND = "fact";
const DEFAULT_IMPORTANCE = 3;
/** A title that ends in an ellipsis, and shares this much with the start of the body, was cut from the body. */
const SHARED_START_LENGTH = 40;

/**
 * Goes to a note that has just been written, and says what its author should know.
 * @param {Note} saved
 */
export function showSaved(saved) {
  go(pageOf(saved.ref));
  if (saved.redacted) toast("A part was cut out as secret, private or forgotten, and now reads [redacted].");
  else if (saved.notice) toast(saved.notice);
}

/**
 * A note's title and body as one text. A title that was cut from the body is left out, as the server cuts it again.
 * @param {Partial<Revision>} note
 */
function editableText({ title = "", body = "" }) {
  const isCutFromBody = title.endsWith("…") && body.startsWith(title.slice(0, SHARED_START_LENGTH));
  const text = isCutFromBody ? body : `${title}\n${body}`;
  return text.trim();
}

/** @param {Partial<Revision>} note */
function makeControls(note) {
  const placeholder = "A one-line title, then the body, in Markdown";
  const text = h("textarea", { "aria-label": "Text", required: true, rows: 8, placeholder });
  text.value = editableText(note);
  return {
    text,
    kind: select("kind", "Kind", NOTE_KINDS, note.kind ?? DEFAULT_KIND),
    status: note.status ? select("status", "Status", STATUSES, note.status) : undefined,
    importance: select("importance", "Importance", IMPORTANCES, String(note.importance ?? DEFAULT_IMPORTANCE)),
    tags: h("input", { "aria-label": "Tags", placeholder: "tags, with commas", value: note.tags?.join(", ") }),
  };
}

/**
 * @param {ReturnType<typeof makeControls>} controls
 * @param {HTMLSelectElement} [project]
 * @returns {NoteFields}
 */
function readFields(controls, project) {
  const fields = {
    text: controls.text.value,
    kind: controls.kind.value,
    status: controls.status?.value,
    importance: Number(controls.importance.value),
    tags: controls.tags.value.split(","),
  };
  if (!project) return fields;
  return project.value ? { ...fields, project: project.value } : { ...fields, global: true };
}

/**
 * If saving fails, the form stays as it is, so that nothing typed is lost.
 * @param {object} options
 * @param {Partial<Revision>} [options.note] What the form starts with.
 * @param {HTMLSelectElement} [options.project] For a new note, the choice of its project.
 * @param {(fields: NoteFields) => Promise<Note>} options.save
 * @param {() => void} options.cancel
 */
export function noteEditor({ note = {}, project, save, cancel }) {
  const controls = makeControls(note);
  const saveButton = actionButton("Save", submit, "primary");
  const form = h(
    "form",
    "editor",
    controls.text,
    h("div", "filters", project, controls.kind, controls.status, controls.importance, controls.tags),
    h("div", "actions", saveButton, actionButton("Cancel", cancel)),
  );

  async function submit() {
    if (!form.reportValidity()) return;
    const saved = await save(readFields(controls, project));
    showSaved(saved);
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) saveButton.click();
  });
  // The form can take the focus only after the caller has put it on the page.
  queueMicrotask(() => controls.text.focus());
  return form;
}
