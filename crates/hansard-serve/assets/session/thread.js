// One thread of a session. It loads more events at either end as it is scrolled, and new ones as they are captured.

/** @import { Conversation, Query, Subagent } from "../types.js" */
/** @import { Entry } from "./events.js" */

import { get } from "../api.js";
import { h, put } from "../dom.js";
import { timeText } from "../format.js";
import { showError } from "../messages.js";
import { actionButton, fold, subheading } from "../widgets.js";
import { drawEvents } from "./events.js";

const POLL_EVERY_MS = 2000;
/** More is loaded when an end of the thread comes this near to the window. */
const LOAD_MARGIN = "600px";
/** A reader who is this near to the bottom is taken along to new events. */
const AT_BOTTOM_PX = 40;

function isScrolledToBottom() {
  return scrollY > 0 && innerHeight + scrollY >= document.documentElement.scrollHeight - AT_BOTTOM_PX;
}

/** @param {IntersectionObserverEntry[]} sightings */
function clickThoseNear(sightings) {
  for (const { target, isIntersecting } of sightings) {
    if (isIntersecting && target instanceof HTMLElement) target.click();
  }
}

/**
 * The entries' elements, with a heading before the first of each day.
 * @param {Entry[]} entries
 * @param {string | undefined} timeAbove The time of the event above them, if there is one.
 */
function withDayHeadings(entries, timeAbove) {
  const elements = [];
  let currentDay = timeAbove && timeText(timeAbove);
  for (const entry of entries) {
    const day = timeText(entry.time);
    if (day !== currentDay) elements.push(subheading(day));
    currentDay = day;
    elements.push(entry.element);
  }
  return elements;
}

export class Thread {
  /**
   * @param {Conversation} page
   * @param {Subagent[]} subagents Each is shown at the place where it started.
   * @param {AbortSignal} signal
   */
  constructor(page, subagents, signal) {
    this.query = { ref: page.session.ref, thread: page.thread };
    this.signal = signal;
    this.unplacedSubagents = subagents;
    this.firstPage = page;
    this.lastPage = page;
    this.earlierButton = actionButton("Show earlier", () => this.loadEarlier(), "more");
    this.laterButton = actionButton("Show later", () => this.loadLater(), "more");
    this.initialEntries = drawEvents(page);
    this.list = h("div", {}, this.arrange(this.initialEntries));
    this.element = h("div", "thread", this.earlierButton, this.list, this.laterButton);
    this.updateButtons();
  }

  /** @param {Query} query */
  fetchPage(query) {
    return get("sessions/{ref}/events", { ...this.query, ...query }, this.signal);
  }

  updateButtons() {
    this.earlierButton.hidden = !this.firstPage.has_earlier;
    this.laterButton.hidden = !this.lastPage.has_later;
  }

  /**
   * Whether a time lies within the part of the thread that is loaded.
   * @param {string} time
   */
  covers(time) {
    const { firstPage, lastPage } = this;
    if (firstPage.has_earlier && time < firstPage.events[0].time) return false;
    if (lastPage.has_later && time > lastPage.events[lastPage.events.length - 1].time) return false;
    return true;
  }

  /**
   * The elements of a page that has just become the first or the last, with the subagents that it brings into view.
   * @param {Entry[]} entries
   * @param {string} [timeAbove] The time of the event above the page, if that is loaded.
   * @returns {HTMLElement[]}
   */
  arrange(entries, timeAbove) {
    // The day may have begun on a page that is not loaded yet, and then its heading belongs there.
    if (this.firstPage.has_earlier) timeAbove ??= entries[0]?.time;
    const merged = [...entries];
    for (const subagent of this.takeCoveredSubagents()) {
      const next = merged.findIndex((entry) => entry.time > subagent.started);
      merged.splice(next < 0 ? merged.length : next, 0, this.drawSubagent(subagent));
    }
    return withDayHeadings(merged, timeAbove);
  }

  takeCoveredSubagents() {
    const covered = this.unplacedSubagents.filter((subagent) => this.covers(subagent.started));
    this.unplacedSubagents = this.unplacedSubagents.filter((subagent) => !this.covers(subagent.started));
    return covered;
  }

  /**
   * @param {Subagent} subagent
   * @returns {Entry}
   */
  drawSubagent({ thread, task, started }) {
    const summary = [h("b", {}, "Subagent"), h("span", "gist", task)];
    const line = fold(summary, (body) => this.loadSubagent(thread, body));
    line.element.classList.add("subagent");
    return { ...line, refs: [], time: started };
  }

  /**
   * @param {string} thread
   * @param {HTMLElement} body
   */
  async loadSubagent(thread, body) {
    try {
      const page = await this.fetchPage({ thread });
      put(body, new Thread(page, [], this.signal).element);
    } catch (error) {
      showError(body, error);
    }
  }

  async loadEarlier() {
    this.firstPage = await this.fetchPage({ before: this.firstPage.first });
    const { bottom } = this.list.getBoundingClientRect();
    this.updateButtons();
    this.list.prepend(...this.arrange(drawEvents(this.firstPage)));
    // Scrolling by as much as the list grew keeps what the reader was looking at in place.
    scrollBy(0, this.list.getBoundingClientRect().bottom - bottom);
  }

  /** Resolves to whether any events were added. */
  async loadLater() {
    const previous = this.lastPage;
    const page = await this.fetchPage({ after: previous.last });
    const wasLoadedMeanwhile = previous !== this.lastPage;
    if (!page.last || wasLoadedMeanwhile) return false;
    this.lastPage = page;
    this.updateButtons();
    this.list.append(...this.arrange(drawEvents(page), previous.events.at(-1)?.time));
    return true;
  }

  async pollForNewEvents() {
    const isLoadedToEnd = this.laterButton.hidden;
    if (document.hidden || !isLoadedToEnd) return;
    const wasAtBottom = isScrolledToBottom();
    // A failure here is a server that is restarting. The next poll tries again.
    const hasGrown = await this.loadLater().catch(() => false);
    if (hasGrown && wasAtBottom) scrollTo({ top: document.body.scrollHeight, behavior: "smooth" });
  }

  /**
   * Starts observing both ends afresh. An observer reports only changes, so without that, an end that stayed near
   * through a load would never be reported again.
   * @param {IntersectionObserver} observer
   */
  observeEnds(observer) {
    observer.disconnect();
    observer.observe(this.earlierButton);
    observer.observe(this.laterButton);
  }

  /** Until the reader leaves, loads more as either end comes near, and at the very end looks for new events. */
  follow() {
    const observer = new IntersectionObserver(clickThoseNear, { rootMargin: LOAD_MARGIN });
    this.observeEnds(observer);
    const timer = setInterval(() => {
      this.observeEnds(observer);
      this.pollForNewEvents();
    }, POLL_EVERY_MS);
    this.signal.addEventListener("abort", () => {
      clearInterval(timer);
      observer.disconnect();
    });
  }
}
