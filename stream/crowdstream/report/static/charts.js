// Charts in SVG. Positions are percentages, so a chart fills any width while its text keeps its size.

import { h } from "./dom.js";
import { compact, count, moment, percent, when } from "./format.js";
import { width } from "./widgets.js";

const SHAPES = {
  suspect: "M0-5.5 5.5 4.5H-5.5Z",
  inverted: "M0-5.5 5.5 0 0 5.5-5.5 0Z",
  spammer: "M-4-4H4V4H-4Z",
  excluded: "M-4-4 4 4M4-4-4 4",
};
const DOT = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0";

/** An axis has `at(value)`, from 0 to 1, and `ticks`: [position, text] pairs. */
export const SHARE_AXIS = { at: (value) => value, ticks: [0, 0.25, 0.5, 0.75, 1].map((at) => [at, percent(at)]) };

export function countAxis(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 2) / 2));
  const top = 2 * unit * [1, 2, 3, 4, 5, 6, 8, 10].find((step) => 2 * step * unit >= most);
  return { at: (value) => value / top, ticks: [0, 0.5, 1].map((at) => [at, compact(at * top)]) };
}

export function logAxis(most) {
  const powers = Math.max(Math.ceil(Math.log10(most)), 1);
  const ticks = Array.from({ length: powers + 1 }, (_, power) => [power / powers, compact(10 ** power)]);
  return { at: (value) => Math.log10(Math.max(value, 1)) / powers, ticks };
}

function frame(kind, label, xTicks, yTicks, marks) {
  const anchor = (at) => (at === 0 ? "start" : at === 1 ? "end" : "middle");
  return h(`div.chart.${kind}`, h("svg", { role: "group", "aria-label": label },
    yTicks.map(([at, text]) => [
      h("line.grid", { x1: 0, x2: "100%", y1: width(1 - at), y2: width(1 - at) }),
      h("text", { x: -8, y: width(1 - at), dy: 4, "text-anchor": "end" }, text),
    ]),
    xTicks.map(([at, text]) => h("text", { x: width(at), y: "100%", dy: 20, "text-anchor": anchor(at) }, text)),
    marks));
}

const marker = (status) => h(`path.mark.${status}`, { d: SHAPES[status] ?? DOT });
export const markerKey = (status) => h("svg.key", { viewBox: "-7 -7 14 14", "aria-hidden": "true" }, marker(status));

/** Each point is {x, y, status, text, href}. Later ones are drawn on top. */
export function scatter(points, x, y) {
  const upright = x.axis.ticks.map(([at]) => h("line.grid", { x1: width(at), x2: width(at), y1: 0, y2: "100%" }));
  const dots = points.map((point) =>
    h("svg", { x: width(x.axis.at(point.x)), y: width(1 - y.axis.at(point.y)) },
      h("svg:a", { href: point.href, tabindex: -1 }, h("title", point.text), marker(point.status))));
  return h("div.plot",
    h("div.axis-title", `↑ ${y.title}`),
    frame(points.length > 400 ? "tall.dense" : "tall", `${y.title} against ${x.title}`, x.axis.ticks, y.axis.ticks, [upright, dots]),
    h("div.axis-title.end", `${x.title} →`));
}

export function timeBars({ start, step_seconds: seconds, counts }) {
  const y = countAxis(Math.max(...counts));
  const slots = Math.max(counts.length, 12);
  const span = slots * seconds * 1000;
  const bars = counts.map((value, index) =>
    h("rect.bar", { x: width((index + 0.1) / slots), width: width(0.8 / slots), y: width(1 - y.at(value)), height: width(y.at(value)) },
      h("title", `${count(value)} from ${when(start + index * seconds * 1000)}`)));
  return frame("short", "Labels over time", [0, 0.5, 1].map((at) => [at, moment(start + at * span, span)]), y.ticks, bars);
}

/** Each series is {tone, values, sizes}: shares, null where unknown, and the labels behind each. */
export function lines(label, series, xTicks) {
  const marks = series.map(({ tone, values, sizes }) => {
    const points = values
      .map((value, index) => ({ value, size: sizes[index], x: width((index + 0.5) / values.length), y: width(1 - value) }))
      .filter(({ value }) => value !== null);
    return h(`g.series.${tone}`,
      points.slice(1).map((point, index) => h("line", { x1: points[index].x, y1: points[index].y, x2: point.x, y2: point.y })),
      points.map(({ x, y, value, size }) => h("circle", { cx: x, cy: y, r: 3 }, h("title", `${percent(value)} over ${count(size)} ${tone}`))));
  });
  return frame("short", label, xTicks, SHARE_AXIS.ticks.filter((_, index) => index % 2 === 0), marks);
}
