// What to label next. The expert's queues can be answered in place.

import { h } from "./dom.js";
import { count } from "./format.js";
import { ask, redraw, source } from "./source.js";
import { answerButtons, verdictLine, votesTable } from "./task.js";
import { TASK_COLUMNS } from "./tasks.js";
import { PAGE_SIZE, chips, empty, named, note, pager, pill, table } from "./widgets.js";

const BATCH = 10;
const MOST_ASKED = 1000;
const VOTES_IN_BRIEF = 12;

const QUEUES = {
  audits: ["audits", {}, "An expert’s answer to these would do the most good: it settles the task, and shows which workers to believe."],
  random: ["audits", { by: "random" }, "A fair sample of the tasks without an answer, to measure how often the verdicts are right."],
  experts: ["experts", {}, "These reached the cap on labels without settling."],
  labels: ["labels", {}, "Open tasks, first those that one more label would help most."],
};

export async function queuesPage(summary, params, memory) {
  const name = Object.hasOwn(QUEUES, params.queue) ? params.queue : "audits";
  const [path, query, purpose] = QUEUES[name];
  const fetchQueue = (more) => ask(`queues/${path}`, { ...query, ...more });
  const answerable = source.isLive && name !== "labels";
  return [
    h("div.title", h("h1", "Queues"), chips("queue", [
      ["audits", "Worth an audit"],
      ["random", "Random audits"],
      ["experts", "Need an expert", summary.tasks.needs_expert],
      ["labels", "Need labels", summary.tasks.open],
    ])),
    h("p.lead", purpose),
    answerable ? await desk(fetchQueue, summary.classes, memory) : queueTable(await fetchQueue({ offset: params.offset, limit: PAGE_SIZE })),
  ];
}

function queueTable(page) {
  return h("section.card", page.items.length ? table(TASK_COLUMNS, page.items) : empty("This queue is empty."), pager(page));
}

/** A batch holds still until the expert asks for the next, so that no answer lands on the wrong task. */
async function desk(fetchQueue, classes, memory) {
  memory.seen ??= new Set();
  memory.answers ??= new Map();
  if (!memory.batch?.length) memory.batch = await nextBatch(fetchQueue, memory.seen);
  const advance = () => {
    if (!memory.batch.length) memory.seen.clear();
    for (const { task } of memory.batch) memory.seen.add(task);
    memory.batch = [];
    scrollTo(0, 0);
    redraw();
  };
  const answered = memory.batch.filter(({ task }) => (memory.answers.get(task) ?? null) !== null).length;
  return [
    memory.batch.length ? memory.batch.map((task) => auditCard(task, classes, memory.answers)) : h("section.card", empty("This queue is empty.")),
    memory.batch.length + memory.seen.size > 0 && h("div.pager",
      memory.batch.length > 0 && h("span.muted", `${answered} of ${memory.batch.length} answered`),
      h("button.primary", { onclick: advance }, memory.batch.length ? "Next tasks" : "Return to skipped tasks")),
  ];
}

async function nextBatch(fetchQueue, seen) {
  const page = await fetchQueue({ limit: Math.min(seen.size + BATCH, MOST_ASKED) });
  const fresh = page.items.filter(({ task }) => !seen.has(task)).slice(0, BATCH);
  return Promise.all(fresh.map(({ task }) => ask("task", { task, limit: VOTES_IN_BRIEF })));
}

function auditCard(task, classes, answers) {
  const given = answers.get(task.task) ?? null;
  const remember = (label) => {
    answers.set(task.task, label);
    redraw();
  };
  const unseen = task.votes.total - task.votes.items.length;
  return h(given === null ? "section.card.audit" : "section.card.audit.answered", { "data-key": task.task },
    h("div",
      h("h2", named("task", task.task), " ", pill(task.status)),
      h("p", verdictLine(task)),
      h("h3", "Your answer"),
      answerButtons(task, classes, given, remember),
      note(task.why.join(" "))),
    h("div", votesTable(task, classes), unseen > 0 && note(`And ${count(unseen)} lighter labels.`)));
}
