// Calls the server's API. A failure becomes an error whose message can be shown to the reader.

/** @import { Changes, Query, Replies } from "./types.js" */

import { address } from "./navigation.js";

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<unknown>}
 */
async function request(path, options) {
  let response;
  try {
    response = await fetch(`/api/${path}`, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new Error("The server is not answering. Start it with `hansard view`.");
  }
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
export function get(route, { ref, ...query } = {}, signal) {
  const path = address(withRef(route, ref), query);
  return /** @type {Promise<Replies[R]>} */ (request(path, { signal }));
}

/**
 * @template {keyof Changes} C
 * @param {C} change
 * @param {Record<string, unknown>} fields Their `ref` goes in the path, if the route has a place for it.
 */
export function send(change, fields) {
  const [method, route] = change.split(" ");
  const body = JSON.stringify(route.includes("{ref}") ? { ...fields, ref: undefined } : fields);
  const options = { method, body, headers: { "content-type": "application/json" } };
  return /** @type {Promise<Changes[C]>} */ (request(withRef(route, fields.ref), options));
}
