// The line of small print under a note's title, in the list and on the note's own page.

/** @import { Revision } from "../types.js" */

import { h } from "../dom.js";
import { baseName, time } from "../format.js";
import { byline } from "../widgets.js";

/** @param {Revision} note */
export function noteByline(note) {
  const origin = note.origin !== "person" && `by the ${note.origin}`;
  return byline(
    note.pinned && h("span", "pin", "pinned"),
    note.kind,
    note.status,
    note.project ? baseName(note.project) : "all projects",
    note.tags?.map((tag) => `#${tag}`).join(" "),
    note.author ?? origin,
    time(note.time),
  );
}
