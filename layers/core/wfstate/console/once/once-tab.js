// Browsing once sets, with what needs attention first.

import { fill, h } from "../base/dom.js";
import { workflowLink } from "../base/routes.js";
import {
  button,
  firstWrite,
  name,
  options,
  placeholder,
  rowButton,
  searchBox,
} from "../base/widgets.js";
import { canRetry, STATUSES } from "./id-details.js";
import { idList } from "./id-list.js";
import { lookUpId, setsIn } from "./id-reads.js";
import { clearSet, forgetId, retryAll, retryId, viewId } from "./once-dialogs.js";

const TYPING_PAUSE_MS = 200;
// No set can have this name.
const EVERY_SET = "*";
// Each has a list of its own, so that no number of waiting ids can hide a parked one.
const LISTS = {
  parked: "Parked",
  failed: "Failed",
  started: "Claimed, lapsed or released",
  waiting: "Waiting",
  done: "Done",
};

/** `report(api, usage)` tells the workflow's page how many sets there are. */
export function onceTab(visit, route, report) {
  const { readOnly } = visit.session;
  let chosen = route.set;
  let known = [];
  let typing;
  let searching = new AbortController();

  const picker = h("select", { "aria-label": "Set", class: "name", onchange: drawIds });
  const search = searchBox("Search ids", () => {
    clearTimeout(typing);
    typing = setTimeout(drawIds, TYPING_PAUSE_MS);
  });
  const statuses = [options({ "": "Any status" }), options(Object.keys(STATUSES))];
  const status = h("select", { "aria-label": "Status", onchange: drawIds }, statuses);
  if (Object.hasOwn(STATUSES, route.status)) status.value = route.status;
  const refresh = button("Refresh", () => sets.load());
  const clear = !readOnly && button("Clear set", () => change(clearSet, chosen));
  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("label", { class: "picker" }, "Set", picker),
    visit.remember("search", search),
    status,
    refresh,
    clear,
  );
  const idsArea = h("div", { class: "id-lists" });
  const sets = visit.region(async (api) => {
    known = await setsIn(api);
    await report(api, { used: known.length });
    if (!known.length && !chosen) {
      const example = { set: "orders", ids: ["order-1001"] };
      const empty = firstWrite("No once sets", api.urlOf("once/mark"), example);
      return [h("div", { class: "toolbar" }, button("Refresh", sets.load)), empty];
    }
    // A set that has emptied stays chosen, so that Clear set never comes to mean another.
    const isGone = chosen && chosen !== EVERY_SET && !known.includes(chosen);
    fill(
      picker,
      options(isGone ? [chosen, ...known] : known),
      options({ [EVERY_SET]: "Every set" }),
    );
    if (chosen) picker.value = chosen;
    drawIds();
    return [toolbar, idsArea];
  });

  // Each search gets lists of its own, so that one set's ids never show under another's name.
  function drawIds() {
    if (visit.signal.aborted) return;
    clearTimeout(typing);
    chosen = picker.value;
    visit.relink(workflowLink(visit.workflow, "once", chosen, status.value));
    searching.abort();
    searching = new AbortController();
    const signal = AbortSignal.any([visit.signal, searching.signal]);
    const [set, contains] = [chosen === EVERY_SET ? undefined : chosen, search.value.trim()];
    if (clear) clear.disabled = !known.includes(set);
    if (set && !known.includes(set)) return fill(idsArea, noSuchSet(set));

    const shown = status.value ? { [status.value]: `Status: ${status.value}` } : LISTS;
    const common = { isAmongOthers: !status.value, buttonsFor, bulkButtonFor };
    const lists = Object.entries(shown).map(([wanted, title]) =>
      idList(visit, signal, { ...common, title, filter: { set, contains, status: wanted } }),
    );
    const none = placeholder(contains ? "No id matches." : "None.");
    fill(idsArea, contains && scopeOfSearch(set), lists, none);
  }

  function scopeOfSearch(set) {
    function widen() {
      picker.value = EVERY_SET;
      drawIds();
      search.focus();
    }

    const which = status.value ? `the ${status.value} ids` : "the ids";
    const covered = [`This search covers ${which} in `, set ? name(set) : "every set", "."];
    const wider = set && known.length > 1 && button("Search every set", widen, { class: "quiet" });
    return h("p", { class: "scope" }, h("span", {}, covered), wider);
  }

  function buttonsFor(entry, replaceRow) {
    // The row is read again however the dialog ends, since even Cancel can follow a conflict.
    async function open(dialog) {
      const message = await dialog(visit, entry);
      if (message) visit.notices.say(message);
      await lookUpId(visit.api, entry).then(replaceRow, sets.load);
    }

    const opener = (verb, dialog) => rowButton(verb, entry.id, () => open(dialog));
    return [
      !readOnly && canRetry(entry) && opener("Retry", retryId),
      opener("View", viewId),
      !readOnly && opener("Forget", forgetId),
    ];
  }

  function bulkButtonFor(filter, entries) {
    const isOffered = !readOnly && canRetry(filter) && entries.length > 1;
    return isOffered && button(`Retry all ${filter.status}`, () => change(retryAll, filter));
  }

  async function change(dialog, subject) {
    const message = await dialog(visit, subject);
    if (!message) return;
    sets.load();
    visit.notices.say(message);
  }

  return sets.element;
}

const noSuchSet = (set) =>
  placeholder(
    h("h2", {}, "There is no set ", name(set)),
    h("p", {}, "It was never written to, or its ids have all been forgotten or have expired."),
  );
