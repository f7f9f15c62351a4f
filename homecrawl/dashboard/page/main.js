// Keeps the page up to date, and shows the figures at its top.

import { call, messageOf, poll } from "./calls.js";
import { drawChart } from "./chart.js";
import { bar, count, duration, find, make, setText, size } from "./dom.js";
import { showHosts } from "./hosts.js";
import { showPages, showProblems } from "./lists.js";
import { setUpRules } from "./rules.js";

const [OVERVIEW_PAUSE, PROBLEMS_PAUSE] = [2000, 6000];

/** @param {any} overview */
function describeState({ running, done }) {
  if (running) return "A crawl is running.";
  return done ? "Nothing is left to fetch." : "No crawl is running, and there is more to fetch.";
}

/** @param {any} overview @returns {[string, string]} */
function timeLeft({ running, time_left: left }) {
  if (!left) return ["–", running ? "not known yet" : ""];
  return [duration(left.seconds), left.is_queue_growing ? "or more" : "roughly"];
}

/** @param {any} overview */
function showGlance(overview) {
  const { counts, disk } = overview;
  setText(find("#state"), describeState(overview));
  find("#state").classList.toggle("running", overview.running);
  const total = Object.values(disk).reduce((sum, bytes) => sum + bytes, 0);
  const figures = [
    ["Cached", count(counts.cached), ""],
    ["Queued", count(counts.queued), ""],
    ["Skipped", count(counts.skipped), ""],
    ["Failed", count(counts.failed), ""],
    ["Time left", ...timeLeft(overview)],
    ["Disk", size(total), `${size(overview.free_disk)} free`],
  ];
  find("#figures").replaceChildren(
    ...figures.map(([name, value, note]) =>
      make("div", make("dt", name), make("dd", value, make("small", note))),
    ),
  );
  const requests = Object.values(overview.brought).reduce((sum, number) => sum + number, 0);
  find("#brought").replaceChildren(
    ...Object.entries(overview.brought).flatMap(([kind, number]) => [
      make("dt", kind),
      make("dd", bar(number / requests, count(number))),
    ]),
  );
  drawChart(find("#chart"), overview.samples);
}

async function refreshOverview() {
  const problem = find("#problem");
  try {
    const overview = await call("overview");
    showGlance(overview);
    showPages(overview);
    await showHosts(overview.host_table);
    problem.hidden = true;
  } catch (error) {
    setText(problem, messageOf(error));
    setText(find("#state"), "Not up to date.");
    find("#state").classList.remove("running");
    problem.hidden = false;
  }
}

async function refreshProblems() {
  const status = await call("status").catch(() => null); // the overview reports the same failure
  if (status) showProblems(status);
}

setUpRules(refreshOverview);
await refreshOverview();
poll(refreshProblems, PROBLEMS_PAUSE);
setTimeout(() => poll(refreshOverview, OVERVIEW_PAUSE), OVERVIEW_PAUSE);
