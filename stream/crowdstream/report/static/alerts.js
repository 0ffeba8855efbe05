// Alerts, each with its evidence.

import { h } from "./dom.js";
import { count, heading, when, words } from "./format.js";
import { link } from "./route.js";
import { ask } from "./source.js";
import { PAGE_SIZE, chips, empty, id, more, named, pager, partNote } from "./widgets.js";

export const ALL_CLEAR = "No alerts. Nothing has been found against the workers or the gold.";
const LINKED_FIGURES = { task: "task", group: "worker" };
const MOST_LISTED = 60;

export async function alertsPage(summary, { state = "raised", kind, offset }) {
  const page = await ask("alerts", { state, kind, offset, limit: PAGE_SIZE });
  const kinds = Object.entries(summary.alert_kinds).map(([name, number]) => [name, heading(name), number]);
  const none = state === "raised" ? ALL_CLEAR : "No alert has been cleared lately.";
  return [
    h("div.title", h("h1", "Alerts"), chips("state", [["raised", "Open", summary.alerts], ["cleared", "Cleared"]], { kind: null })),
    state === "raised" && kinds.length > 1 && chips("kind", [["", "All kinds"], ...kinds]),
    partNote("alerts", summary.alerts, "the latest", "alerts.jsonl"),
    h("section.card", page.items.length ? h("ul.feed", page.items.map((alert) => alertItem(alert, "in full"))) : empty(none), pager(page)),
  ];
}

export function alertItem(alert, inFull) {
  const { sentence, ...figures } = alert.evidence;
  return h("li.alert",
    h("div.alert-head", h(`span.pill.${alert.state}`, words(alert.kind)),
      subject(alert), h("time.muted", when(alert.time))),
    h(inFull ? "p" : "p.clamped", sentence),
    Boolean(inFull) && h("dl.figures", Object.entries(figures).map(([name, value]) => h("div", h("dt", words(name)), h("dd", figure(name, value))))));
}

/** Where to act on it. */
function subject({ kind, state, worker, evidence }) {
  if (worker !== null) return named("worker", worker);
  if (evidence.task !== undefined) return named("task", evidence.task);
  return state === "raised" && kind.startsWith("audits_") && more(link("queues"), "Open the audit queue");
}

function figure(name, value) {
  if (Array.isArray(value)) {
    const listed = value.slice(0, MOST_LISTED).map((each, index) => [index > 0 && ", ", figure(name, each)]);
    return [listed, value.length > MOST_LISTED && ` and ${count(value.length - MOST_LISTED)} more`];
  }
  if (typeof value === "string") return LINKED_FIGURES[name] ? named(LINKED_FIGURES[name], value) : id(value);
  if (typeof value !== "number") return value === null ? "–" : JSON.stringify(value);
  if (name.endsWith("_at") && value > 1e11) return when(value);
  return Number.isInteger(value) ? count(value) : String(Number(value.toPrecision(3)));
}
