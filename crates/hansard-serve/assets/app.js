// Starts the viewer, and draws the page that the address names.

/** @import { Token, Visit } from "./types.js" */

import { get } from "./api.js";
import { h } from "./dom.js";
import { handleKey } from "./keys.js";
import { showError } from "./messages.js";
import { go } from "./navigation.js";
import { filesPage } from "./pages/files.js";
import { graphPage } from "./pages/graph.js";
import { notePage } from "./pages/note.js";
import { notesPage } from "./pages/notes.js";
import { overviewPage } from "./pages/overview.js";
import { searchPage } from "./pages/search.js";
import { sessionPage } from "./pages/session.js";
import { setUpTheme } from "./theme.js";
import { reserveTones } from "./tones.js";

/** @type {Record<string, (visit: Visit) => Promise<unknown>>} */
const PAGES = {
  "/": searchPage,
  "/sessions/{ref}": sessionPage,
  "/notes": notesPage,
  "/notes/{ref}": notePage,
  "/files": filesPage,
  "/graph": graphPage,
  "/overview": overviewPage,
};

let currentVisit = new AbortController();
/** @type {Token | undefined} */
let token;

/** Fetches what every page needs, and resolves to what the reader's token allows. */
async function connect() {
  // A page can do without the list of agents, which only keeps their colours steady.
  const agents = get("agents").catch(() => []);
  const allowed = await get("token");
  reserveTones(await agents);
  return allowed;
}

/**
 * Marks the section's link in the top bar, and names the window after it.
 * @param {string} section The first part of the path.
 */
function showSection(section) {
  document.title = "Hansard";
  for (const link of document.querySelectorAll("#bar nav a")) {
    const isCurrent = link.getAttribute("href") === `/${section}`;
    link.ariaCurrent = isCurrent ? "page" : null;
    if (isCurrent && section) document.title = `${link.textContent} · Hansard`;
  }
}

/** Returns to where the reader had scrolled when they followed a link away from this page. */
function restoreScroll() {
  if (history.state?.top) scrollTo(0, history.state.top);
}

async function route() {
  currentVisit.abort();
  currentVisit = new AbortController();
  const { signal } = currentVisit;
  const url = new URL(location.href);
  const [, section, ref = ""] = url.pathname.split("/");
  // Each visit has an element of its own, so a late reply to an earlier visit draws where nobody sees it.
  const main = h("main", `page-${section || "search"}`);
  document.querySelector("main")?.replaceWith(main);
  showSection(section);
  try {
    token ??= await connect();
    document.querySelector("#bar a[href='/graph']")?.toggleAttribute("hidden", token.limited);
    const drawPage = PAGES[ref ? `/${section}/{ref}` : `/${section}`];
    await drawPage({ main, url, ref: decodeURIComponent(ref), signal, token });
    // A session's page scrolls itself, to the hit or to one end.
    if (!signal.aborted && section !== "sessions") restoreScroll();
  } catch (error) {
    showError(main, error);
    main.append(h("p", "aside", "Reload to try again, or ", h("a", { href: "/" }, "go to search"), "."));
  }
}

/**
 * Follows a plain click on one of the viewer's own links without loading the document again.
 * @param {MouseEvent} event
 */
function followLink(event) {
  const hasModifier = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (hasModifier || event.defaultPrevented) return;
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || link.target || link.origin !== location.origin) return;
  event.preventDefault();
  history.replaceState({ top: scrollY }, "");
  go(link.pathname + link.search);
}

/** The server has traded the token for a cookie, so the address can be shared without it. */
function removeTokenFromAddress() {
  const url = new URL(location.href);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}

removeTokenFromAddress();
history.scrollRestoration = "manual";
setUpTheme();
addEventListener("click", followLink);
addEventListener("keydown", handleKey);
addEventListener("popstate", route);
route();
