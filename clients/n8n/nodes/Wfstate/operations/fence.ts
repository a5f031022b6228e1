/** A write for an item that has come through Lock is refused once that lock is lost. */

import type { Caller } from "../../../core/caller.js";
import { ConditionFailed, LeaseLost, outcomeOf, quoted } from "../../../core/errors.js";
import { LOCK_SET } from "../../../core/holding.js";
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
 * read under it is still good if no run has had it since, and only then does the Release succeed.
 */
async function takeBack(run: Run, caller: Caller, slot: Slot): Promise<void> {
  const { id, token, leaseSeconds } = slot;
  const own = { set: LOCK_SET, ids: [id], token };
  const steps = [
    { operation: "once/release", ...own },
    { operation: "once/claim", ...own, leaseSeconds },
  ] as const;
  const outcome = await outcomeOf(caller.call("workflow/commit", { steps, runId: run.runId }));
  if (outcome instanceof ConditionFailed || outcome instanceof LeaseLost) {
    throw new LeaseLost(
      `Another run has had the lock ${quoted(id)} since this one took it, so what this one read ` +
        "may be out of date. Run the whole workflow again.",
    );
  }
  if (outcome instanceof Error) throw outcome;
  keep(run, caller, { ...slot, set: LOCK_SET }, [id], leaseSeconds);
}
