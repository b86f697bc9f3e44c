// Routing, the theme, and the keys that work on every page.

/** @import { Visit } from "./types.js" */

import { get, go } from "./api.js";
import { h } from "./dom.js";
import { filesPage } from "./pages/files.js";
import { graphPage } from "./pages/graph.js";
import { notePage } from "./pages/note.js";
import { notesPage } from "./pages/notes.js";
import { overviewPage } from "./pages/overview.js";
import { searchPage } from "./pages/search.js";
import { sessionPage } from "./pages/session.js";
import { failIn } from "./widgets.js";

/** @type {Record<string, (visit: Visit) => Promise<unknown>>} */
const PAGES = {
  "": searchPage,
  "sessions/": sessionPage,
  notes: notesPage,
  "notes/": notePage,
  files: filesPage,
  graph: graphPage,
  overview: overviewPage,
};

let visit = new AbortController();
/** @type {Visit["token"] | undefined} */
let token;

async function route() {
  visit.abort();
  visit = new AbortController();
  const [url, { signal }] = [new URL(location.href), visit];
  const [, section, ref = ""] = url.pathname.split("/");
  const main = h("main", `page-${section || "search"}`);
  document.querySelector("main")?.replaceWith(main);
  document.title = "Hansard";
  for (const link of document.querySelectorAll("#bar nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `/${section}` ? "page" : null;
    if (link.ariaCurrent && section) document.title = `${link.textContent} · Hansard`;
  }
  try {
    token ??= await get("token");
    document.querySelector("#bar a[href='/graph']")?.toggleAttribute("hidden", token.limited);
    await PAGES[ref ? `${section}/` : section]({ main, url, ref: decodeURIComponent(ref), signal, token });
    if (!signal.aborted && section !== "sessions" && history.state?.top) scrollTo(0, history.state.top);
  } catch (error) {
    failIn(main)(error);
    main.append(h("p", "aside", "Reload to try again, or ", h("a", { href: "/" }, "go to search"), "."));
  }
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || event.defaultPrevented);
  if (!link || !isPlain || link.target || link.origin !== location.origin) return;
  event.preventDefault();
  history.replaceState({ top: scrollY }, "");
  go(link.pathname + link.search);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.metaKey || event.ctrlKey || event.altKey || event.isComposing) return;
  const isTyping = target.matches("input, textarea, select");
  const query = /** @type {HTMLElement | null} */ (document.querySelector(".query"));
  const arrows = target.matches(".query, a.row") ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const step = /** @type {Record<string, number | undefined>} */ (isTyping ? arrows : { ...arrows, j: 1, k: -1 })[
    event.key
  ];
  if (event.key === "/" && !isTyping) query ? query.focus() : go("/");
  else if (step) {
    const stops = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".query, a.row, .prompt header a")]);
    const inView = stops.findIndex((stop) => stop.getBoundingClientRect().top > 0);
    stops[stops.includes(target) ? stops.indexOf(target) + step : inView]?.focus();
  } else return;
  event.preventDefault();
}

function toggleTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

// The server has traded the token for a cookie, so the address can be shared without it.
const start = new URL(location.href);
start.searchParams.delete("token");
history.replaceState(null, "", start);
history.scrollRestoration = "manual";
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
document.getElementById("theme")?.addEventListener("click", toggleTheme);
addEventListener("click", followLink);
addEventListener("keydown", press);
addEventListener("popstate", route);
route();
