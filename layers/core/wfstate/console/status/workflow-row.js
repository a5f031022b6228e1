// One workflow's row on the front page.

import { timeAgo, timeSince } from "../base/clock.js";
import { fill, h } from "../base/dom.js";
import { counted } from "../base/format.js";
import { workflowLink } from "../base/routes.js";
import { badge, link, name, row } from "../base/widgets.js";
import { idCounts, problemList } from "./marks.js";

export const COLUMNS = {
  workflow: "Workflow",
  health: "State",
  counts: "Ids",
  oldest: "Oldest waiting",
  held: "Lock held",
  beat: "Last heartbeat",
};
const MOST_PROBLEMS = 3;

/** `show` takes a status, an error, or nothing yet. It leaves the name's link, and its focus. */
export function workflowRow(workflow) {
  const element = row(COLUMNS, { workflow: link(name(workflow), workflowLink(workflow)) });
  let shown = null;

  function show(outcome) {
    if (outcome === shown) return;
    shown = outcome;
    const cells = cellsFor(workflow, outcome);
    for (const cell of element.querySelectorAll("td")) fill(cell, cells[cell.className]);
  }

  return { element, show };
}

function cellsFor(workflow, outcome) {
  if (!outcome) return { health: h("span", { class: "muted" }, "Checking…") };
  if (outcome instanceof Error)
    return { health: [badge("unknown", "warning"), " ", outcome.message] };
  const { ok, problems, sets, locks, heartbeats } = outcome;
  const waiting = sets.filter((set) => set.oldestWaitingAt !== null);
  const [oldest, longest] = [earliest(waiting, "oldestWaitingAt"), earliest(locks, "heldSince")];
  const nextDue = earliest(heartbeats, "dueAt");
  const unlisted = problems.length - MOST_PROBLEMS;
  const leading = (time, subject, among, ...place) => [
    link(time, workflowLink(workflow, ...place)),
    h("small", {}, name(subject), among.length > 1 && ` +${among.length - 1}`),
  ];
  return {
    health: [
      ok ? badge("ok", "accent") : problemList(workflow, problems.slice(0, MOST_PROBLEMS)),
      unlisted > 0 && link(`and ${counted(unlisted, "more problem")}`, workflowLink(workflow)),
    ],
    counts: idCounts(workflow, sets),
    oldest:
      oldest && leading(timeSince(oldest.oldestWaitingAt), oldest.set, waiting, "once", oldest.set),
    held: longest && leading(timeSince(longest.heldSince), longest.name, locks, "locks"),
    beat: nextDue && leading(timeAgo(nextDue.lastAt), nextDue.name, heartbeats, "heartbeats"),
  };
}

const earliest = (all, time) => all.toSorted((one, other) => one[time] - other[time])[0];
