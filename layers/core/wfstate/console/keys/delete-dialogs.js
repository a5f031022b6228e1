// Deleting one key, or several.

import { IN_DOUBT } from "../base/attempt.js";
import { conflictArea } from "../base/conflict.js";
import { confirm, openDialog } from "../base/dialog.js";
import { fill, h } from "../base/dom.js";
import { counted } from "../base/format.js";
import { name, names } from "../base/widgets.js";
import { conflictTitle, valueAndFacts } from "./key-details.js";
import { ANYTHING, Conflict } from "./key-space.js";

const DELETE = {
  shown: "Delete this value",
  any: "Delete whatever it holds by then, since runs keep writing it",
};

function wayBack({ isVersioned, limits }) {
  if (!isVersioned) return "This browser tab keeps a copy to restore, below the list of keys.";
  if (limits.historyDays) return "To restore a key later, open Deleted keys, below the list.";
  return "This service keeps no history, so the Undo that follows is the only way back.";
}

export function deleteKey(visit, space, entry) {
  const { key } = entry;
  let shown = entry;
  const area = conflictArea(valueAndFacts(space, entry, "Value"));
  const wasGone = { message: [name(key), " had already expired or been deleted."] };

  async function submit(attempt) {
    const expected = area.choice() === "any" ? ANYTHING : shown;
    try {
      const change = await space.write(attempt, key, expected, null);
      const deleted = { message: ["Deleted ", name(key), "."], changes: [change] };
      dialog.close(change.before ? deleted : wasGone);
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      const { current } = error;
      if (!current) return dialog.close(wasGone);
      area.ask(dialog, {
        title: conflictTitle(shown, current),
        details: [
          h("p", {}, "Nothing was deleted. The key now holds:"),
          valueAndFacts(space, current, "Value now"),
        ],
        choices: DELETE,
        action: "Delete",
      });
      shown = current;
    }
  }

  const dialog = openDialog(visit, {
    title: ["Delete ", name(key), "?"],
    body: [
      h("p", {}, "Runs of ", name(visit.workflow), " will find it missing."),
      area.element,
      h("p", { class: "hint" }, wayBack(space)),
    ],
    action: "Delete",
    submit,
    danger: true,
    size: "wide",
  });
  return dialog.closed;
}

/** Each is deleted only if it is as it was listed. What was done before a Cancel is reported. */
export async function deleteKeys(visit, space, entries) {
  const [waiting, changes, spared] = [[...entries], [], []];
  const progress = h("p", { class: "muted", role: "status" });
  let isInDoubt = () => false;

  async function deleteEach(attempt, dialog) {
    isInDoubt = () => attempt.isInDoubt;
    for (; waiting.length && dialog.isOpen(); waiting.shift()) {
      try {
        changes.push(await space.write(attempt, waiting[0].key, waiting[0], null));
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        if (error.current) spared.push(waiting[0].key);
      }
      fill(progress, `${counted(changes.length, "key")} deleted so far.`);
    }
    return true;
  }

  await confirm(visit, {
    title: `Delete ${counted(entries.length, "key")}?`,
    body: [
      h("p", {}, "Runs of ", name(visit.workflow), " will find these missing:"),
      h("p", {}, names(entries.map((entry) => entry.key))),
      h("p", { class: "hint" }, "A key that has changed since the list was read is kept."),
      h("p", { class: "hint" }, wayBack(space)),
      progress,
    ],
    action: "Delete",
    act: deleteEach,
  });
  if (waiting.length === entries.length) return undefined;
  const message = [
    `Deleted ${counted(changes.length, "key")}.`,
    spared.length > 0 && [" Kept ", names(spared), ", which had changed."],
    isInDoubt() && [" Stopped at ", name(waiting[0].key), `. ${IN_DOUBT}`],
  ];
  return { message, changes };
}
