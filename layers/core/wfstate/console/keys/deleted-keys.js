// The values that are gone from a space and can still be restored.

import { timeAgo, timeLeft } from "../base/clock.js";
import { h } from "../base/dom.js";
import { preview } from "../base/values.js";
import { name, placeholder, row, table } from "../base/widgets.js";
import { isSameValue } from "./kept-values.js";
import { writer } from "./key-details.js";

const DELETED = { key: "Key", value: "Last value", writer: "Deleted by", actions: "Actions" };
const KEPT = { key: "Key", value: "Value", writer: "Gone", left: "Time left", actions: "Actions" };

/** Read only while it is open, since each deleted key costs the service a look at its history. */
export function deletedKeys(visit, space, buttonsFor) {
  const summary = h("summary", {}, "Deleted keys");
  const element = h("details", { ontoggle: () => region.load() }, summary);
  const region = visit.region(async (api) => {
    if (!element.open) return null;
    const fields = { space: "state", deleted: true };
    const entries = await api.readAll("workflow/inspect", "entries", fields);
    entries.sort((one, other) => other.deletedAt - one.deletedAt);
    if (!entries.length) return placeholder("No deleted key has a value that is still kept.");
    return table("Deleted keys", DELETED, entries.map(deletedRow));
  });

  const deletedRow = (entry) =>
    row(DELETED, {
      key: name(entry.key),
      value: preview(entry.value),
      writer: writer(space, entry.deletedBy, entry.deletedAt),
      actions: buttonsFor(entry),
    });

  element.append(region.element);
  return { element, load: region.load };
}

/** What this browser tab has kept of a `storage` space, apart from what is `live` there again. */
export function keptValues({ kept }, live, buttonsFor) {
  const title = "Deleted and replaced values";
  const gone = kept.all.filter((past) => !live.some((entry) => isSameValue(entry, past)));
  const keptRow = (past) =>
    row(KEPT, {
      key: name(past.key),
      value: preview(past.value),
      writer: [past.fate, " ", timeAgo(past.keptAt)],
      left: timeLeft(past.expiresAt),
      actions: buttonsFor(past),
    });
  const warning =
    !kept.survivesReload && "The browser would not store them, so a reload ends them.";
  return (
    gone.length > 0 &&
    h(
      "details",
      { open: true },
      h("summary", {}, title),
      table(title, KEPT, gone.map(keptRow)),
      h(
        "p",
        { class: "footnote" },
        "Only this browser tab has these. They go when you close it or sign out.",
        warning && h("strong", { class: "near" }, warning),
      ),
    )
  );
}
