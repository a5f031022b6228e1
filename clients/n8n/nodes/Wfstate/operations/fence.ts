/** A write for an item that has come through Lock is refused once that lock is lost. */

import type { Caller } from "../../../core/caller.js";
import { LeaseLost, quoted } from "../../../core/errors.js";
import { LOCK_SET } from "../../../core/holding.js";
import { listed } from "../../../core/readings.js";
import { Execution } from "../execution.js";
import type { Fields } from "../fields.js";
import { isKept, keep } from "../holds.js";
import { operationOf } from "../kinds.js";
import { Lineage } from "../lineage.js";
import type { Note, Slot, SlotNote } from "../notes.js";
import type { Run } from "../run.js";

const MOST_FENCES = 4;

/** Reads which slots each item is under, outermost first. */
export function slotReader(run: Run): (fields: Fields) => Slot[] {
  const { context } = run;
  const before = context.getParentNodes(context.getNode().name, { includeNodeParameters: true });
  if (run.isTool || !before.some((node) => operationOf(node) === "lock/take")) return () => [];
  const execution = new Execution(context);
  const lineage = new Lineage(execution, isSlotNote);
  return ({ index }) => {
    const { notes } = lineage.originsOf(execution.placeOfInput(index));
    const slots = [...notes].flatMap((note) => note.slots);
    const distinct = new Map(slots.map((slot) => [`${slot.workflowId} ${slot.id}`, slot]));
    return [...distinct.values()].slice(-MOST_FENCES);
  };
}

export function isSlotNote(note: Note): note is SlotNote {
  return note.kind === "slot";
}

/** A commit works on one workflow, so a slot in another cannot fence it. */
export async function fenced(run: Run, workflow: string | undefined, slots: Slot[] = []) {
  const caller = await run.caller(workflow);
  // A rehearsal has taken no lock, so a write that depended on one would be refused.
  if (run.rehearsal) return caller;
  const workflowId = await caller.connection.workflow();
  const own = slots.filter((slot) => slot.workflowId === workflowId);
  for (const slot of own) {
    if (!isKept({ ...slot, set: LOCK_SET }, slot.id)) await takeBack(run, caller, slot);
  }
  return caller.fenced(...own.map(({ id, token }) => ({ holding: { set: LOCK_SET, id, token } })));
}

/**
 * The slot has been let go if this is a retry by hand, or a step run alone in the editor. What was
 * read under it is still good if no run has had it since.
 */
async function takeBack(run: Run, caller: Caller, slot: Slot): Promise<void> {
  const { id, token, leaseSeconds } = slot;
  const own = { set: LOCK_SET, ids: [id] };
  for await (const before of listed(caller, own)) {
    if (before.holder !== token) break;
    const answer = await caller.call("once/claim", {
      ...own,
      token,
      leaseSeconds,
      runId: run.runId,
    });
    if (answer.claimed.length === 0) break;
    const [attempts = 1] = Object.values(answer.attempts);
    if (attempts <= before.attempts + 1) {
      return keep(run, caller, { ...slot, set: LOCK_SET }, [id], leaseSeconds);
    }
    // A run came and went between the two calls. A release would leave this one as the last holder.
    await caller.call("once/forget", own);
  }
  throw new LeaseLost(
    `Another run has had the lock ${quoted(id)} since this one took it, so what this one read ` +
      "may be out of date. Run the whole workflow again.",
  );
}
