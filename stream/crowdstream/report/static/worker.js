// One worker: the evidence, gold against regular work, their history, and the operator's ruling.

import { alertItem } from "./alerts.js";
import { lines } from "./charts.js";
import { h } from "./dom.js";
import { WORKER_STATUSES, count, decimal, moment, percent, plural } from "./format.js";
import { beliefColumns, legend, span } from "./intervals.js";
import { link } from "./route.js";
import { act, ask, source } from "./source.js";
import { card, className, empty, id, meter, more, named, note, pill, table } from "./widgets.js";
import { FIGURE_HELP } from "./workers.js";

const RULINGS = [
  ["none", "No ruling", "Their labels count for what the evidence says", "The ruling is withdrawn."],
  ["trust", "Trust", "Overrule their flags", "Trusted. Their flags are overruled."],
  ["exclude", "Exclude", "Stop counting their labels, past and future", "Excluded. The tasks they labelled are being repaired."],
];

const HABITS = [
  ["Labels", "labels", count],
  ["Mean label confidence", "label_confidence", percent, FIGURE_HELP.label_confidence],
  ["Confidence", "confidence", percent, "The confidence of their mean interval"],
  ["Stability", "stability", decimal, "The spread of their intervals: lower is steadier"],
  ["Entropy", "entropy", decimal, "How unpredictable their intervals are, in bits"],
];

export async function workerPage(summary, params) {
  const worker = await ask("worker", { worker: params.worker });
  const evidence = worker.alerts.length > 0 && card("Evidence", null, h("ul.feed", worker.alerts.map((alert) => alertItem(alert, "in full"))));
  return [
    h("div.title", h("h1", h("span.muted", "Worker "), id(worker.worker), " ", pill(worker.status)), rulingButtons(worker)),
    h("p.lead", `${WORKER_STATUSES[worker.status]}. `, more(link("tasks", { worker: worker.worker }), "See their tasks")),
    h("div", evidence),
    h("div.columns.even", reliability(worker), habits(worker)),
    past(worker),
    h("div.columns.even", examples(worker, "gold", summary.classes), examples(worker, "regular", summary.classes)),
  ];
}

function rulingButtons({ project, worker, ruling }) {
  if (!source.isLive) return ruling === "trust" && h("span.muted", "Trusted by an operator");
  return h("div.segments", { role: "group", "aria-label": "Ruling" }, RULINGS.map(([value, text, title, done]) =>
    h(`button.${value}`, { title, "aria-pressed": String(value === ruling), onclick: () => act(project, "POST", "rulings", { worker, ruling: value }, done) }, text)));
}

function reliability(worker) {
  const { correctness, correctness_min: least, correctness_max: most } = worker;
  const bounds = `${percent(least)} to ${percent(most)}`;
  const pair = (title, help, ...value) => [h("dt", { title: help }, title), h("dd", value)];
  const answered = worker.gold_labels + worker.audited_labels;
  return card("Reliability", answered ? `on ${plural(answered, "known answer")}` : "no gold or audits yet", h("dl.pairs.roomy",
    pair("Correctness", FIGURE_HELP.correctness, meter(correctness, percent(correctness))),
    least !== most && pair("Its range", "From their least to their greatest belief in the true class", h("span.meter", span(least, most, "with", bounds), h("span", bounds))),
    pair("Share right", "How often they favour the true class", meter(worker.share_right, percent(worker.share_right))),
    pair("Agreement with peers", FIGURE_HELP.agreement, meter(worker.agreement, percent(worker.agreement))),
    pair("Expertise", FIGURE_HELP.expertise, h("span.meter", h("span"), h("span", decimal(worker.expertise))))));
}

function habits(worker) {
  const column = (kind, title) => ({ title: legend([kind, title]), kind: "number", cell: ([, name, format]) => format(worker[`${kind}_${name}`]) });
  const name = { title: "", cell: ([title, , , help]) => h("span", { title: help }, title) };
  return card("Gold against regular work", null, table([name, column("gold", "Gold"), column("regular", "Regular")], HABITS));
}

function past({ history, sampled }) {
  const { time } = history;
  if (time.length < 2) return card("History", null, empty("There are too few labels to show a trend."));
  const [first, last] = [time[0], time.at(-1)];
  const ends = first && last > first ? [first, last].map((end) => moment(end, last - first)) : ["first labels", "latest"];
  const chart = (title, name) => h("div", h("div.axis-title", title), lines(title,
    ["regular", "gold"].map((tone) => ({ tone, values: history[`${tone}_${name}`], sizes: history[`${tone}_labels`] })),
    ends.map((text, at) => [at, text])));
  return card("History", legend(["gold", "Gold"], ["regular", "Regular"]),
    h("div.columns.even", chart("Sides with the gold answer, or with the verdict", "right"), chart("Mean label confidence", "confidence")),
    note("Their labels in order, in runs of equal length.", sampled && " They have given so many that this is a sample."));
}

function examples({ recent, sampled }, kind, classes) {
  const labels = recent.filter((label) => label.kind === kind);
  const title = `${sampled ? "Some recent" : "Latest"} ${kind} labels`;
  if (!labels.length) return card(title, null, empty(`They have given no ${kind} labels.`));
  return card(title, kind === "gold" ? legend(["with", "right"], ["against", "wrong"]) : legend(["with", "for the verdict"], ["against", "against"]), table([
    { title: "Task", kind: "name", cell: (label) => named("task", label.task) },
    ...beliefColumns(labels, classes, (label) => label.right),
    { title: kind === "gold" ? "Answer" : "Verdict", cell: (label) => className(label.verdict) },
  ], labels));
}
