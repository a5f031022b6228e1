// Taking back a save or a delete, unless a run has written since.

import { Attempt } from "../base/attempt.js";
import { figure } from "../base/format.js";
import { button, name, names } from "../base/widgets.js";
import { Conflict, Expired } from "./key-space.js";

/** `restore(past)` opens the dialog in which the user can put a value back all the same. */
export function offerUndo(visit, space, { message, changes }, { reload, restore }) {
  const attempt = new Attempt(visit.api);
  const [waiting, stuck] = [[...changes], []];
  const offer = (text, ...more) => visit.notices.offer(text, button("Undo", undo), more);
  const restoring = ({ key, before }) =>
    before && button(["Restore ", name(key)], () => restore(before));

  async function undo() {
    visit.notices.offer("Undoing…");
    const unguard = visit.guard(() => ({ warning: "An undo is under way." }));
    await undoIfAllFit().catch((error) => offer(error.message));
    unguard();
    reload();
  }

  // Bringing back the first few would use up the room, perhaps on keys that nobody wants.
  async function undoIfAllFit() {
    if (waiting.length > 1) {
      const live = new Set((await space.list(visit.api, visit.signal)).map((entry) => entry.key));
      const missing = waiting.filter((change) => !live.has(change.key));
      const room = Math.max(0, space.limits.keys - live.size);
      if (room < missing.length) {
        const share = `${figure(room)} of the ${figure(missing.length)} keys`;
        return offer(`There is room for ${share}, so Undo restored none.`, missing.map(restoring));
      }
    }
    await undoEach();
    report();
  }

  async function undoEach() {
    for (; waiting.length; waiting.shift()) {
      try {
        await space.undo(attempt, waiting[0]);
      } catch (error) {
        if (!(error instanceof Conflict || error instanceof Expired)) throw error;
        stuck.push(waiting[0]);
      }
    }
  }

  function report() {
    if (!stuck.length) return visit.notices.offer("Undone.");
    const keys = names(stuck.map((change) => change.key));
    const others = stuck.length < changes.length && " The rest is undone.";
    visit.notices.offer(
      ["Could not undo ", keys, ", which changed or expired since.", others],
      stuck.map(restoring),
    );
  }

  offer(message);
}
