// The overview's cards about what was done in a period: by day, by project and by agent.

/** @import { Overview, Share } from "../types.js" */

import { activityChart, barChart } from "../charts.js";
import { h } from "../dom.js";
import { compact, count, projectName, sum } from "../format.js";
import { emptyState } from "../messages.js";
import { address } from "../navigation.js";
import { agentTone } from "../tones.js";
import { agentLabel } from "../widgets.js";
import { card, footnote, table } from "./cards.js";

/**
 * @param {string} label
 * @param {number} value
 */
const figure = (label, value) => h("div", {}, h("b", {}, compact(value)), label);

/** @param {Overview} overview */
function totals({ days, agents }) {
  const activeDays = days.filter((day) => Object.keys(day.events).length > 0);
  return h(
    "div",
    "figures",
    figure("sessions", sum(agents.map((agent) => agent.sessions))),
    figure("events", sum(agents.map((agent) => agent.events))),
    figure("active days", activeDays.length),
    figure("tokens written", sum(agents.map((agent) => agent.output_tokens))),
  );
}

/** @param {Overview} overview */
function byDay({ days, agents }) {
  const legend = agents.map((agent) => agentLabel(agent.name));
  return [activityChart(days), h("div", "legend", legend)];
}

/** @param {Overview} overview */
function byProject({ projects, other_projects: unlisted }) {
  const rows = projects.map((project) => {
    const href = address("/", { project: project.key });
    const label = h("a", { href, title: project.key }, projectName(project, projects));
    return { label, value: project.events, text: compact(project.events) };
  });
  return [barChart(rows), unlisted > 0 && footnote(`And ${count(unlisted, "less busy project")}.`)];
}

/** @param {Share} agent */
function tokenCells({ name, input_tokens, cached_tokens, output_tokens }) {
  return [agentLabel(name), compact(input_tokens), compact(cached_tokens), compact(output_tokens)];
}

/** @param {Overview} overview */
function byAgent({ agents }) {
  const rows = agents.map(({ name, events }) => ({
    label: name,
    value: events,
    text: compact(events),
    tone: agentTone(name),
  }));
  return [barChart(rows), table(["Tokens", "Input", "Cached", "Output"], agents.map(tokenCells))];
}

/** @param {Overview} overview */
export function activityCards(overview) {
  if (overview.agents.length === 0) {
    return emptyState("Nothing is recorded yet", "Run `hansard setup` to wire up your agents.");
  }
  return [
    totals(overview),
    card("Events by day", byDay(overview), "full"),
    card("Events by project", byProject(overview)),
    card("Events and tokens by agent", byAgent(overview)),
  ];
}
