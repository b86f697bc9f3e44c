// A session as a conversation. It loads a page around the hit, more as it is scrolled, and what arrives while it is open.

/** @import { Child } from "../dom.js" */
/** @import { Conversation, Digest, Session, Subagent, Visit } from "../types.js" */

import { address, get, pageOf } from "../api.js";
import { h, markWords, present, put } from "../dom.js";
import { drawEvents, fold } from "../events.js";
import { compact, count, lastPart, time, timeText } from "../format.js";
import { prose } from "../markup.js";
import { action, agent, copy, facts, failIn, forgetButton } from "../widgets.js";

const FOLLOW_EVERY_MS = 2000;
const LISTED_FILES = 12;

/** One thread's events, which grow at both ends. */
class Thread {
  /**
   * @param {Conversation} page
   * @param {Subagent[]} subagents To show where they began.
   * @param {AbortSignal} signal
   */
  constructor(page, subagents, signal) {
    this.query = { ref: page.session.ref, thread: page.thread };
    this.signal = signal;
    this.waiting = subagents;
    /** The first and the last page that are shown. */
    this.head = page;
    this.tail = page;
    this.earlier = action("Show earlier", () => this.extendBack(), "more");
    this.later = action("Show later", () => this.extend(), "more");
    this.drawn = drawEvents(page);
    this.list = h("div");
    this.list.append(...this.arrange(this.drawn));
    this.element = h("div", "thread", this.earlier, this.list, this.later);
  }

  /**
   * The elements of a page that has become the head or the tail, with the subagents that it brings into view.
   * @param {ReturnType<typeof drawEvents>} entries
   * @param {string} [previous] The time of the event above the page.
   * @returns {(Node | string)[]}
   */
  arrange(entries, previous = this.head.has_earlier ? entries[0]?.time : undefined) {
    const { head, tail } = this;
    this.earlier.hidden = !head.has_earlier;
    this.later.hidden = !tail.has_later;
    /** @param {Subagent} subagent */
    const isDue = ({ started }) =>
      (!head.has_earlier || head.events[0].time <= started) &&
      (!tail.has_later || started <= tail.events[tail.events.length - 1].time);
    for (const subagent of this.waiting.filter(isDue)) {
      const at = entries.findIndex((entry) => entry.time > subagent.started);
      entries.splice(at < 0 ? entries.length : at, 0, { ...this.nested(subagent), refs: [], time: subagent.started });
    }
    this.waiting = this.waiting.filter((subagent) => !isDue(subagent));
    return entries.flatMap(({ element, time }, at) => {
      const above = entries[at - 1]?.time ?? previous;
      return present((!above || timeText(above) !== timeText(time)) && h("h3", "day", timeText(time)), element);
    });
  }

  /** @param {Subagent} subagent */
  nested({ thread, task }) {
    const line = fold([h("b", {}, "Subagent"), h("span", "gist", task)], (body) =>
      get("sessions/{ref}/events", { ...this.query, thread }, this.signal).then(
        (page) => put(body, new Thread(page, [], this.signal).element),
        failIn(body),
      ),
    );
    line.element.classList.add("subagent");
    return line;
  }

  async extendBack() {
    this.head = await get("sessions/{ref}/events", { ...this.query, before: this.head.first }, this.signal);
    const { bottom } = this.list.getBoundingClientRect();
    this.list.prepend(...this.arrange(drawEvents(this.head)));
    scrollBy(0, this.list.getBoundingClientRect().bottom - bottom);
  }

  /** Resolves to whether there was more. */
  async extend() {
    const { tail } = this;
    const page = await get("sessions/{ref}/events", { ...this.query, after: tail.last }, this.signal);
    if (!page.last || tail !== this.tail) return false;
    this.tail = page;
    this.list.append(...this.arrange(drawEvents(page), tail.events.at(-1)?.time));
    return true;
  }

  /** Loads more as either end comes near, and at the very end, looks for new events. */
  follow() {
    const watcher = new IntersectionObserver(
      (entries) => {
        /** @type {HTMLElement} */ for (const { target, isIntersecting } of entries) {
          if (isIntersecting && target instanceof HTMLElement) target.click();
        }
      },
      { rootMargin: "600px" },
    );
    // An observer reports only changes, so an end that stayed near through a load would never be reported again.
    const watch = () => {
      watcher.disconnect();
      watcher.observe(this.earlier);
      watcher.observe(this.later);
    };
    watch();
    const look = async () => {
      watch();
      if (document.hidden || !this.later.hidden) return;
      const isAtEnd = scrollY > 0 && innerHeight + scrollY >= document.documentElement.scrollHeight - 40;
      // A failure here is a server that is restarting. The next look tries again.
      if ((await this.extend().catch(() => false)) && isAtEnd)
        scrollTo({ top: document.body.scrollHeight, behavior: "smooth" });
    };
    const timer = setInterval(look, FOLLOW_EVERY_MS);
    this.signal.addEventListener("abort", () => {
      clearInterval(timer);
      watcher.disconnect();
    });
  }
}

/** @param {Digest} digest */
function digestCard({ markup, files_changed: files, commands, commits, pull_requests, open, notice }) {
  /**
   * @param {string} label
   * @param {Child[]} items
   * @param {string} [style]
   */
  const row = (label, items, style = "") => items.length > 0 && [h("dt", {}, label), h("dd", style, ...items)];
  const line = (/** @type {string} */ text) => h("div", "", text);
  const file = (/** @type {string} */ path) =>
    h("a", { class: "chip", title: path, href: address("/files", { path }) }, lastPart(path));
  const [passing, failing] = [true, false].map((wanted) => commands.filter((run) => run.passed === wanted));
  const runs = [...passing.slice(0, 3), ...failing]
    .slice(0, 4)
    .map(({ command, ref, passed }) =>
      h(
        "a",
        { class: "run", href: ref && pageOf(ref), title: command },
        h("span", passed ? "good" : "bad", passed ? "✓ " : "✗ "),
        command,
      ),
    );
  const about = markup.summary ?? markup.outcome;
  const rows = present(
    row(markup.summary ? "Summary" : "Outcome", about ? [prose(about)] : []),
    row("Left open", open.slice(0, 4).map(line), "lines"),
    row("Changed", present(files.slice(0, LISTED_FILES).map(file), files.length > LISTED_FILES && "and more"), "chips"),
    row("Ran", runs),
    row("Delivered", [...pull_requests, ...commits].slice(0, 5).map(line), "lines"),
    row("Note", present(notice)),
  );
  return rows.length > 0 && h("dl", "digest", rows);
}

/**
 * @param {Session} session
 * @param {Visit["token"]} token
 */
function heading(session, token) {
  const { ref, tokens } = session;
  const spent = tokens.input + tokens.cached + tokens.output;
  return h(
    "header",
    "heading",
    h("h1", {}, session.title || "Untitled"),
    facts(
      agent(session.agent),
      session.project,
      session.branch,
      session.model,
      session.author,
      time(session.started, "minute"),
      count(session.events, "event"),
      spent > 0 && `${compact(spent)} tokens`,
    ),
    h(
      "div",
      "actions",
      action("Copy ref", () => copy(ref)),
      action("Copy resume command", async () => copy(await get("sessions/{ref}/resume", { ref }))),
      h("a", { class: "button", href: address("/", { session: ref }) }, "Search within"),
      !token.limited && h("a", { class: "button", href: address("/graph", { node: ref }) }, "Graph"),
      token.writes && !token.limited && forgetButton(ref, "/"),
    ),
  );
}

/**
 * Opens the hit, marks the words that matched, and scrolls to the first.
 * @param {Thread["drawn"][number]} hit
 * @param {URLSearchParams} query
 */
function reveal({ element, open }, query) {
  open();
  element.classList.add("hit");
  const show = () => {
    markWords(element.querySelector(".body, .text") ?? element, query.get("mark")?.split(" ") ?? []);
    const mark = element.querySelector("mark");
    (mark ?? element).scrollIntoView({ block: mark || element.offsetHeight < innerHeight / 2 ? "center" : "start" });
    return mark;
  };
  // The passage can lie beyond the part that a page has.
  if (!show() && query.has("at")) {
    element.addEventListener("grown", show, { once: true });
    /** @type {HTMLElement | undefined} */ ([...element.querySelectorAll(".rest")].at(-1))?.click();
  }
}

/** @param {Visit} visit */
export async function sessionPage({ main, url, ref, signal, token }) {
  const end = url.searchParams.has("end");
  const [page, subagents, digest] = await Promise.all([
    get("sessions/{ref}/events", { ref, end }, signal),
    get("sessions/{ref}/subagents", { ref }, signal),
    // The digest needs the graph, and the conversation should not wait for one that is being rebuilt.
    get("sessions/{ref}/digest", { ref }, signal).then(digestCard, (error) => h("p", "notice", error.message)),
  ]);
  signal.throwIfAborted();
  const { session } = page;
  const isNested = subagents.some((subagent) => subagent.thread === page.thread);
  const thread = new Thread(page, isNested ? [] : subagents, signal);
  const jumps = h(
    "nav",
    { class: "jumps", "aria-label": "Within the session" },
    h("span", "gist", isNested && h("b", {}, "Subagent of "), session.title),
    h("a", { href: pageOf(session.ref) }, isNested ? "Main conversation" : "Start"),
    h("a", { href: pageOf(session.ref, { end: true }) }, "Latest"),
  );
  document.title = `${session.title} · Hansard`;
  put(main, heading(session, token), digest, jumps, thread.element);
  const hit = thread.drawn.find((entry) => entry.refs.includes(ref));
  if (hit) reveal(hit, url.searchParams);
  else scrollTo(0, end ? document.body.scrollHeight : 0);
  thread.follow();
}
