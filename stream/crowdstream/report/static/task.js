// One task: its labels side by side, why the verdict is what it is, and a way to answer it.

import { h } from "./dom.js";
import { decimal, percent, plural, when } from "./format.js";
import { beliefColumns, isUndecided, legend } from "./intervals.js";
import { act, ask, source } from "./source.js";
import { card, className, empty, id, meter, named, note, pager, pill, table, width } from "./widgets.js";

const VOTES_SHOWN = 100;
const MOST_BUTTONS = 8;

export async function taskPage(summary, params) {
  const task = await ask("task", { task: params.task, offset: params.offset, limit: VOTES_SHOWN });
  const shares = task.shares.filter(({ confidence }, index) => index < 2 || confidence >= 0.001).map(({ label, confidence }) => [
    h("dt", className(label)),
    h("dd", meter(confidence, undefined, label === task.label ? "with" : "against")),
  ]);
  return [
    h("div.title", h("h1", h("span.muted", "Task "), id(task.task), " ", pill(task.status))),
    h("div.columns",
      card(verdictLine(task), null, h("ul.reasons", task.why.map((sentence) => h("li", sentence)))),
      card("What the labels say", null, h("dl.pairs", shares), answerPanel(task, summary.classes))),
    card(plural(task.votes.whole ?? task.votes.total, "label"), legend(["with", "for the verdict"], ["against", "against"], ["neither", "neither"]),
      votesTable(task, summary.classes, [{ title: "Time", kind: "optional.muted", cell: (vote) => when(vote.time) }]),
      pager(task.votes, VOTES_SHOWN),
      task.votes.total > 0 && note("A weight is how hard a label pulls toward the class it names. A negative one pulls away from it.")),
  ];
}

export function verdictLine(task) {
  return task.label === null ? "No verdict" : ["Verdict ", className(task.label), ` at ${percent(task.confidence, 1)} confidence`];
}

export function votesTable(task, classes, extra = []) {
  const votes = task.votes.items;
  if (!votes.length) return empty("Nobody has labelled this task.");
  const heaviest = Math.max(...votes.map(({ weight }) => Math.abs(weight))) || 1;
  const accepted = [task.label, ...(task.answer?.also ?? [])];
  const side = (vote) => (task.label === null || isUndecided(vote, classes) ? null : accepted.includes(vote.label));
  const pull = ({ weight }) => h("span.meter",
    h("span.track.signed", h(weight < 0 ? "span.fill.turned" : "span.fill.plain", {
      style: { width: width(Math.abs(weight) / heaviest / 2), marginLeft: width(0.5 + Math.min(weight, 0) / heaviest / 2) },
    })),
    h("span", decimal(weight)));
  const beliefs = beliefColumns(votes, classes, side);
  return table([
    { title: "Worker", kind: "name", cell: (vote) => [named("worker", vote.worker), vote.worker_status !== "ok" && [" ", pill(vote.worker_status)]] },
    ...beliefs,
    { title: "Weight", kind: beliefs.length === 1 && "wide", cell: pull },
    ...(votes.some(({ time }) => time) ? extra : []),
  ], votes);
}

function answerPanel(task, classes) {
  const { answer } = task;
  const also = answer?.also.length > 0 && note("Also accepted: ", answer.also.map((name) => [className(name), " "]));
  if (!source.isLive) return also;
  const title = answer?.kind === "gold" ? "Gold answer" : "Expert’s answer";
  return [also, h("h3", title), answerButtons(task, classes, answer ? task.label : null)];
}

/** `given` is the answer so far, or null. `then` hears of each new one. */
export function answerButtons(task, classes, given, then = () => {}) {
  const answer = async (label) => {
    const done = label === null ? `Took back the answer to “${task.task}”.` : `Answered “${task.task}” with “${label}”.`;
    // An audit would turn a gold question into regular work, so a gold question is corrected as gold.
    const [path, more] = task.answer?.kind === "gold" ? ["gold", { deleted: label === null }] : ["audits", {}];
    if (label !== given && (await act(task.project, "POST", path, { task: task.task, label, ...more }, done))) then(label);
  };
  const likeliest = task.shares.slice(0, MOST_BUTTONS / 2).map(({ label }) => label).sort();
  const offered = new Set([...(classes.length > MOST_BUTTONS ? likeliest : classes), ...(given === null ? [] : [given])]);
  const onsubmit = (event) => {
    event.preventDefault();
    answer(new FormData(event.target).get("label"));
  };
  // Keyed, so that a button is replaced rather than given a new meaning under the pointer.
  const button = (label) => h("button", { "data-key": label, "aria-pressed": String(label === given), onclick: () => answer(label) }, id(label));
  return h("div.answers", [...offered].map(button),
    classes.length !== 2 && h("form", { onsubmit },
      h("input", { name: "label", required: true, maxlength: 256, placeholder: "Another class", "aria-label": "Another class", list: "classes" }),
      h("button", "Answer")),
    given !== null && h("button.quiet", { onclick: () => answer(null) }, "Take back"));
}
