// The list of tasks.

import { h } from "./dom.js";
import { TASK_STATUSES, count, decimal, heading, sum } from "./format.js";
import { varied } from "./route.js";
import { ask } from "./source.js";
import { chips, className, empty, id, listing, meter, named, pager, partNote, pill, searchBox, table } from "./widgets.js";

export const TASK_COLUMNS = [
  { title: "Task", sort: "task", first: "asc", kind: "name", cell: (task) => named("task", task.task) },
  { title: "Verdict", sort: "label", first: "asc", cell: (task) => className(task.label) },
  { title: "Confidence", sort: "confidence", first: "asc", cell: (task) => meter(task.confidence) },
  { title: "Status", sort: "status", cell: (task) => pill(task.status) },
  { title: "Labels", sort: "labels", kind: "number", cell: (task) => count(task.labels) },
  {
    title: "Ease",
    help: "ELICE's beta: the share of labels that agree with the expected answer",
    sort: "difficulty",
    first: "asc",
    kind: "number.optional",
    cell: (task) => decimal(task.difficulty),
  },
];

export async function tasksPage(summary, { status, search, label, worker }) {
  const sorting = listing("arrival", "desc");
  const page = await ask("tasks", { ...sorting, status, search, label, worker });
  const total = sum(Object.values(summary.tasks));
  const statuses = Object.keys(TASK_STATUSES).map((name) => [name, heading(name), summary.tasks[name]]);
  const filter = (name, text, value) => value && h("a.filter", { href: varied({ [name]: null }), title: "Remove this filter" }, text, id(value), " ×");
  return [
    h("div.title", h("h1", "Tasks"), searchBox("Find by id")),
    h("div.filters", chips("status", [["", "All", total], ...statuses]), filter("label", "Verdict ", label), filter("worker", "Labelled by ", worker)),
    partNote("tasks", total, "those in the queues, and a fair sample of the rest", "tasks.csv"),
    h("section.card", page.items.length ? table(TASK_COLUMNS, page.items, sorting) : empty("No task matches."), pager(page)),
  ];
}
