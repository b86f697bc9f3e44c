// Makes the viewer's own addresses, and goes to them.

/** @import { Query } from "./types.js" */

/**
 * A path with those parameters that have a value.
 * @param {string} path
 * @param {Query} query
 */
export function address(path, query = {}) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value || value === 0) parameters.append(name, String(value));
  }
  const search = parameters.toString();
  return search ? `${path}?${search}` : path;
}

/** @param {string} ref */
export const isNoteRef = (ref) => ref.startsWith("n-");

/**
 * The address of the page that shows a note, a session or an event.
 * @param {string} ref
 * @param {Query} [query]
 */
export function pageOf(ref, query) {
  const section = isNoteRef(ref) ? "notes" : "sessions";
  return address(`/${section}/${ref}`, query);
}

/**
 * The words that a search hit's link asks its page to mark.
 * @param {URL} url
 */
export const wordsToMark = (url) => url.searchParams.get("mark")?.split(" ") ?? [];

/**
 * Opens a page of the viewer. If it is the current page, it is drawn again.
 * @param {string} href
 */
export function go(href) {
  if (href === location.pathname + location.search) history.replaceState(null, "", href);
  else history.pushState(null, "", href);
  // The router listens for this event, which a browser sends only for Back and Forward.
  dispatchEvent(new PopStateEvent("popstate"));
}
