/** A lock's slots, which are ids. Each try at the lock is one Claim of them all, with a limit of 1. */

import { checkCount } from "./batches.js";
import { ConditionFailed, quoted } from "./errors.js";
import type { OnceClaimResponse } from "./generated/types.js";
import { LOCK_SET } from "./holding.js";

export function slotsOf(name: string, slots: number): string[] {
  checkCount("slots", slots);
  return Array.from({ length: slots }, (_, at) => (at ? `${name}#${String(at + 1)}` : name));
}

/** For a try that got no slot: waiting helps only if one of them is held. */
export function checkWorthWaiting(name: string, answer: OnceClaimResponse): void {
  if (answer.busy.length > 0) return;
  const status = answer.done.length > 0 ? "done" : "parked";
  throw new ConditionFailed(
    `${quoted(name)} is ${status} in the set ${LOCK_SET}, so it can never be locked. ` +
      "Forget it there first.",
    { ids: { [name]: status } },
  );
}
