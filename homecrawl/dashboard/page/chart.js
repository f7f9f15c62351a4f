// Cached and queued pages over the time of one crawl.

import { count, make } from "./dom.js";

const HEIGHT = 170;
const MARGIN = { left: 56, right: 56, top: 10, bottom: 22 };
const LINE_HEIGHT = 14;

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return element;
}

/** An even, round number that is no smaller. @param {number} highest */
function axisEnd(highest) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  return Math.max(1, Math.ceil(highest / step)) * step;
}

/** @param {HTMLElement} holder @param {[number, number, number][]} rows */
export function drawChart(holder, rows) {
  const samples = rows.map(([time, cached, queued]) => ({ time, cached, queued }));
  if (samples.length < 2) {
    holder.replaceChildren(make("p.muted", "The chart appears a few seconds into a crawl."));
    return;
  }
  const [first, last] = [samples[0], samples[samples.length - 1]];
  const [right, bottom] = [holder.clientWidth - MARGIN.right, HEIGHT - MARGIN.bottom];
  const top = axisEnd(Math.max(...samples.flatMap((sample) => [sample.cached, sample.queued])));
  const span = last.time - first.time || 1;
  /** @param {number} time */
  const x = (time) => MARGIN.left + ((time - first.time) / span) * (right - MARGIN.left);
  /** @param {number} pages */
  const y = (pages) => bottom - (pages / top) * (bottom - MARGIN.top);
  /** @param {number} time */
  const clock = (time) => new Date(time * 1000).toLocaleTimeString();

  const summary =
    `From ${clock(first.time)} to ${clock(last.time)}, cached pages went from ${first.cached} ` +
    `to ${last.cached}, and queued ones from ${first.queued} to ${last.queued}.`;
  const chart = shape("svg", { width: "100%", height: HEIGHT, role: "img", "aria-label": summary });
  for (const pages of [0, top / 2, top]) {
    chart.append(
      shape("line", { x1: MARGIN.left, x2: right, y1: y(pages), y2: y(pages) }),
      shape("text", { x: MARGIN.left - 6, y: y(pages) + 4, "text-anchor": "end" }, count(pages)),
    );
  }
  chart.append(
    shape("text", { x: MARGIN.left, y: HEIGHT - 4 }, clock(first.time)),
    shape("text", { x: right, y: HEIGHT - 4, "text-anchor": "end" }, clock(last.time)),
  );
  /** @type {("cached" | "queued")[]} */
  const fromTheTop = last.cached >= last.queued ? ["cached", "queued"] : ["queued", "cached"];
  let labelY = 0;
  for (const series of fromTheTop) {
    const points = samples.map((sample) => `${x(sample.time)},${y(sample[series])}`).join(" ");
    labelY = Math.max(y(last[series]) + 4, labelY + LINE_HEIGHT);
    chart.append(
      shape("polyline", { points, class: series }),
      shape("text", { x: right + 6, y: labelY, class: series }, series),
    );
  }
  holder.replaceChildren(chart);
}
