// The ids that match a search, shown as they are found.

import { timeAgo } from "../base/clock.js";
import { fill, h } from "../base/dom.js";
import { counted, figure } from "../base/format.js";
import { preview } from "../base/values.js";
import { button, name, placeholder, row, table } from "../base/widgets.js";
import { contentsOf, idName, STATUSES, statusBadge, timer, tries } from "./id-details.js";
import { readIds } from "./id-reads.js";

const COLUMNS = {
  id: "Id",
  status: "Status",
  trouble: "Tries and error",
  writer: "Last run",
  actions: "Actions",
};
const ROWS_AT_ONCE = 100;
// A long list must not push the lists under it out of reach.
const ROWS_AMONG_OTHERS = 20;
const URGENCY = Object.keys(STATUSES);

/**
 * `filter` is for workflow/inspect. The search ends with `signal`. A list that `isAmongOthers`
 * starts short, and is hidden if it finds nothing.
 */
export function idList(visit, signal, { title, filter, isAmongOthers, buttonsFor, bulkButtonFor }) {
  let entries = [];
  let rowCount = isAmongOthers ? ROWS_AMONG_OTHERS : ROWS_AT_ONCE;
  let pageCount = 0;
  let cursor;
  let scan = null;
  let problem = null;

  const [bulk, list] = [h("span"), h("div")];
  const tally = h("span", { "aria-live": "polite" });
  const progress = h("progress", { "aria-label": "Searching" });
  const proceed = button("", () => (scan ? scan.abort() : showMore()));
  const element = h(
    "section",
    { class: "region ids", tabindex: -1, "aria-label": title, hidden: isAmongOthers },
    h("div", { class: "list-bar" }, h("h2", {}, title), bulk),
    list,
    h("p", { class: "footnote" }, progress, tally, proceed),
  );

  async function readOn() {
    [scan, problem] = [new AbortController(), null];
    const stopped = AbortSignal.any([signal, scan.signal]);
    const api = visit.api.until(stopped);
    try {
      while (cursor !== null && entries.length <= rowCount) {
        drawProgress();
        const page = await readIds(api, filter, cursor);
        [cursor, pageCount] = [page.cursor, pageCount + 1];
        entries.push(...page.entries.sort((one, other) => rank(one) - rank(other)));
        if (page.entries.length) drawRows();
        if (isAmongOthers) element.hidden = cursor === null && !entries.length;
      }
    } catch (error) {
      if (!stopped.aborted) problem = error.message;
      element.hidden = false;
    }
    scan = null;
    if (!entries.length) drawRows();
    drawProgress();
  }

  function showMore() {
    if (entries.length >= rowCount) rowCount += ROWS_AT_ONCE;
    drawRows();
    if (entries.length <= rowCount) readOn();
    else drawProgress();
  }

  function drawRows() {
    const none = cursor === null && placeholder(filter.contains ? "No id matches." : "None.");
    const rows = entries.slice(0, rowCount).map(idRow);
    fill(list, rows.length ? table(title, COLUMNS, rows) : none);
    fill(bulk, bulkButtonFor(filter, entries));
  }

  function drawProgress() {
    const [isWhole, isCut] = [cursor === null, entries.length > rowCount];
    const found = counted(entries.length, "id");
    element.toggleAttribute("aria-busy", Boolean(scan));
    progress.hidden = !scan;
    if (scan) fill(tally, `Searching: ${counted(pageCount, "page")} read, ${found} so far.`);
    else if (problem) fill(tally, h("span", { class: "problem", role: "alert" }, problem));
    else if (isWhole) fill(tally, isCut && `${figure(rowCount)} of `, entries.length > 0 && found);
    else if (isCut) fill(tally, `The first ${counted(rowCount, "id")}. There are more.`);
    else fill(tally, `${found} so far. There may be more.`);

    const isOver = !scan && isWhole && !isCut;
    if (isOver && document.activeElement === proceed) element.focus({ preventScroll: true });
    proceed.hidden = isOver;
    fill(proceed, scan ? "Stop" : problem ? "Try again" : "Show more");
  }

  /** With null, takes the row out. Changing only the one keeps the user's place in a long list. */
  function replace(entry, current) {
    const isSame = ({ set, id }) => set === entry.set && id === entry.id;
    entries = entries.map((each) => (isSame(each) ? current : each)).filter(Boolean);
    drawRows();
    drawProgress();
  }

  const idRow = (entry) =>
    row(COLUMNS, {
      id: [
        idName(entry),
        !filter.set && content("Set", name(entry.set)),
        contentsOf(entry).map(([label, json]) => content(label, preview(json))),
      ],
      status: [statusBadge(entry), timer(entry) && h("small", {}, timer(entry))],
      trouble: [
        tries(entry),
        entry.error && h("div", { class: "clamped problem" }, name(entry.error)),
      ],
      writer: [
        timeAgo(entry.updatedAt),
        entry.runId && [" · ", name(entry.runId)],
        entry.holder && h("small", {}, "holder ", name(entry.holder)),
      ],
      actions: buttonsFor(entry, (current) => replace(entry, current)),
    });

  readOn();
  return element;
}

const content = (label, shown) => h("div", { class: "content" }, h("small", {}, label), shown);

const rank = ({ status }) => URGENCY.indexOf(status);
