// The button and the dialog with which a session or a note is forgotten.

/** @import { Forgotten } from "./types.js" */

import { send } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { toast } from "./messages.js";
import { go } from "./navigation.js";
import { actionButton } from "./widgets.js";

/** @param {Forgotten} preview */
function describeLoss({ events, notes, facts }) {
  const parts = [];
  if (events > 0) parts.push(count(events, "event"));
  if (notes > 0) parts.push(count(notes, "note"));
  if (facts > 0) parts.push(count(facts, "fact"));
  return `This removes ${parts.join(", ")} from the record and its indexes. It cannot be undone.`;
}

/**
 * @param {string} ref
 * @param {string} nextPage
 */
async function askToForget(ref, nextPage) {
  const preview = await send("POST forget/preview", { ref });
  const dialog = h("dialog", {}, h("h2", {}, "Forget this for good?"), h("p", {}, describeLoss(preview)));

  async function forget() {
    await send("POST forget", { ref });
    dialog.close();
    toast("Forgotten.");
    go(nextPage);
  }

  const keepButton = actionButton("Keep it", () => dialog.close());
  dialog.append(h("div", "actions", keepButton, actionButton("Forget for good", forget, "danger")));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * A button that says what would go, asks, and forgets.
 * @param {string} ref
 * @param {string} nextPage The page to go to afterwards.
 */
export function forgetButton(ref, nextPage) {
  return actionButton("Forget…", () => askToForget(ref, nextPage));
}
