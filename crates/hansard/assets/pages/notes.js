// The list of notes, and the form that writes one.

/** @import { Child } from "../dom.js" */
/** @import { Note, Revision, Visit } from "../types.js" */

import { get, go, pageOf, send } from "../api.js";
import { h, put } from "../dom.js";
import { clip, lastPart, time, unmarked } from "../format.js";
import { action, empty, facts, live, paged, projectChoices, select, toast } from "../widgets.js";

const KINDS = ["decision", "preference", "fact", "fix", "pattern", "diary", "task"].map((kind) => [kind]);
const STATUSES = ["open", "doing", "done", "dropped"].map((status) => [status]);

/** @param {Revision} note */
export const noteFacts = (note) =>
  facts(
    note.pinned && h("span", "pin", "pinned"),
    note.kind,
    note.status,
    note.project ? lastPart(note.project) : "all projects",
    note.tags?.map((tag) => `#${tag}`).join(" "),
    note.author ?? (note.origin !== "person" && `by the ${note.origin}`),
    time(note.time),
  );

/**
 * @param {Partial<Revision>} note What the form starts with.
 * @param {(fields: Record<string, unknown>) => Promise<Note>} save
 * @param {() => void} cancel
 * @param {HTMLSelectElement} [project] For a new note.
 */
export function noteForm(note, save, cancel, project) {
  // A title that was cut from the body is made again from it.
  const { title = "", body = "" } = note;
  const text = h("textarea", {
    "aria-label": "Text",
    required: true,
    rows: 8,
    placeholder: "A one-line title, then the body, in Markdown",
  });
  text.value = (title.endsWith("…") && body.startsWith(title.slice(0, 40)) ? body : `${title}\n${body}`).trim();
  const kind = select("kind", "Kind", KINDS, note.kind ?? "fact");
  const status = note.status ? select("status", "Status", STATUSES, note.status) : undefined;
  const importance = select(
    "importance",
    "Importance",
    ["1", "2", "3", "4", "5"].map((level) => [level, `importance ${level}`]),
    String(note.importance ?? 3),
  );
  const tags = h("input", { "aria-label": "Tags", placeholder: "tags, with commas", value: note.tags?.join(", ") });
  const submit = async () => {
    if (!form.reportValidity()) return;
    const place = project && (project.value ? { project: project.value } : { global: true });
    const fields = {
      text: text.value,
      kind: kind.value,
      status: status?.value,
      importance: Number(importance.value),
      tags: tags.value.split(","),
    };
    showSaved(await save({ ...fields, ...place }));
  };
  const button = action("Save", submit, "primary");
  const form = h(
    "form",
    "editor",
    text,
    h("div", "filters", project, kind, status, importance, tags),
    h("div", "actions", button, action("Cancel", cancel)),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && button.click(),
  );
  queueMicrotask(() => text.focus());
  return form;
}

/**
 * Goes to a note that has just been written, and says what its author should know.
 * @param {Note} saved
 */
export function showSaved(saved) {
  go(pageOf(saved.ref));
  if (saved.redacted) toast("A part was cut out as secret, private or forgotten, and now reads [redacted].");
  else if (saved.notice) toast(saved.notice);
}

/** @param {Note} note */
const noteRow = (note) =>
  h(
    "a",
    { class: note.fate ? "row past" : "row", href: pageOf(note.ref) },
    h("h2", {}, note.title),
    note.body && h("p", "snippet", unmarked(clip(note.body, 240))),
    note.fate && h("p", "remark", note.fate),
    noteFacts(note),
  );

/** @param {Visit} visit */
export async function notesPage({ main, url, signal, token }) {
  const projects = await projectChoices(signal);
  /**
   * @param {string} name
   * @param {string} label
   */
  const check = (name, label) =>
    h(
      "label",
      "check",
      h("input", { type: "checkbox", name, value: "true", checked: url.searchParams.has(name) }),
      label,
    );
  const project = select("project", "Project", [["", "All projects"], ...projects], url.searchParams.get("project"));
  const kind = select("kind", "Kind", [["", "Every kind"], ...KINDS, ["skill"]], url.searchParams.get("kind"));
  const [form, editor, list] = [
    h("form", "filters", project, kind, check("pinned", "Pinned"), check("past", "Past ones too")),
    h("div"),
    h("div"),
  ];
  const write = () => {
    const places = select(
      "project",
      "For",
      token.limited ? projects : [["", "for all projects"], ...projects],
      project.value,
    );
    put(
      editor,
      noteForm(
        {},
        (fields) => send("POST notes", fields),
        () => put(editor),
        places,
      ),
    );
  };
  put(
    main,
    h("header", "titled", h("h1", {}, "Notes"), token.writes && action("New note", write, "primary")),
    editor,
    form,
    list,
  );
  const none = empty(
    "No notes here",
    "A note is a decision or a preference that later sessions are told. Write one here, or with `hansard remember`.",
  );
  await live(form, list, signal, (filter, signal) =>
    paged((cursor) => get("notes", { ...filter, all: !filter.project, cursor }, signal), noteRow, none),
  );
}
