// What was done in a period, and below that, how the store is doing.

/** @import { Visit } from "../types.js" */

import { get } from "../api.js";
import { h, put } from "../dom.js";
import { followForm, select } from "../forms.js";
import { activityCards } from "../overview/activity.js";
import { storeCards } from "../overview/store.js";

/** The empty value leaves the period to the server's default. */
const PERIODS = [
  { value: "30", label: "30 days" },
  { value: "", label: "90 days" },
  { value: "365", label: "A year" },
];

/**
 * @param {Record<string, string>} period
 * @param {AbortSignal} signal
 */
async function drawActivity(period, signal) {
  return activityCards(await get("overview", period, signal));
}

/** @param {Visit} visit */
export async function overviewPage({ main, url, signal, token }) {
  const form = h("form", {}, select("days", "Period", PERIODS, url.searchParams.get("days") ?? ""));
  const activity = h("div", "cards");
  main.classList.add("broad");
  put(main, h("header", "titled", h("h1", {}, "Overview"), form), activity);
  await followForm(form, activity, signal, drawActivity);
  if (!token.limited) main.append(h("div", "cards", storeCards(signal)));
}
