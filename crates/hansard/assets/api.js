// The server's API, and the viewer's own addresses.

/** @import { Changes, Query, Replies } from "./types.js" */

/**
 * A path with those parameters that have a value.
 * @param {string} path
 * @param {Query} query
 */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}?${search}` : path;
}

/**
 * The page that shows a ref.
 * @param {string} ref
 * @param {Query} [query]
 */
export const pageOf = (ref, query) => address(`/${ref.startsWith("n-") ? "notes" : "sessions"}/${ref}`, query);

/**
 * Opens a page of the viewer.
 * @param {string} href
 */
export function go(href) {
  history[href === location.pathname + location.search ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<unknown>}
 */
async function request(path, options) {
  const response = await fetch(`/api/${path}`, options).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The server is not answering. Start it with `hansard view`.");
  });
  if (response.ok) return response.json();
  const failure = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Error(failure.error);
}

/**
 * @param {string} route
 * @param {unknown} ref
 */
const withRef = (route, ref) => route.replace("{ref}", encodeURIComponent(String(ref)));

/**
 * @template {keyof Replies} R
 * @param {R} route
 * @param {Query} query Its `ref` goes in the path.
 * @param {AbortSignal} [signal]
 */
export const get = (route, { ref, ...query } = {}, signal) =>
  /** @type {Promise<Replies[R]>} */ (request(address(withRef(route, ref), query), { signal }));

/**
 * @template {keyof Changes} C
 * @param {C} change
 * @param {Record<string, unknown>} fields
 */
export function send(change, fields) {
  const [method, route] = change.split(" ");
  const body = JSON.stringify(route.includes("{ref}") ? { ...fields, ref: undefined } : fields);
  const options = { method, body, headers: { "content-type": "application/json" } };
  return /** @type {Promise<Changes[C]>} */ (request(withRef(route, fields.ref), options));
}
