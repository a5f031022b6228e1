/** Check for Change and Save Change. The value is saved last, so a failed alert is tried again. */

import type { Caller } from "../../../core/caller.js";
import {
  ConditionFailed,
  InvalidRequest,
  outcomeOf,
  quoted,
  WfstateError,
} from "../../../core/errors.js";
import { LOCK_SET } from "../../../core/holding.js";
import { checkWayToSaveChange } from "../checks.js";
import { isKept } from "../holds.js";
import { Matcher } from "../matching.js";
import type { LockNote } from "../notes.js";
import { ONLY_OUTPUT } from "../outputs.js";
import { inWords } from "../parts.js";
import { grouped, type Run } from "../run.js";
import { Obstructed } from "../untold.js";
import { acquire, lockFields, locksOf, newLock, release, save } from "./locks.js";
import { putOff } from "./saving.js";

export async function checkChange(run: Run): Promise<void> {
  checkWayToSaveChange(run);
  const values = new Map<string, string>();
  const entries = run.readEach((fields) => {
    const entry = { ...lockFields(run, fields), value: fields.value("value", "Value") };
    const [subject, text] = [`${entry.workflow} ${entry.key}`, JSON.stringify(entry.value)];
    if ((values.get(subject) ?? text) !== text) {
      throw new InvalidRequest(
        `An earlier item has the key ${quoted(entry.key)} too, with another value. ` +
          "Give each item its own key, or gather them into one with Aggregate.",
      );
    }
    values.set(subject, text);
    return entry;
  });
  for (const group of grouped(entries, (each) => [each.workflow, each.leaseSeconds])) {
    if (run.isStopping) return;
    await run.attempt(group, async () => {
      const caller = await run.caller(group[0].workflow);
      const lock = await newLock(run, caller, group[0].leaseSeconds);
      const keys = group.map((each) => each.key);
      const keptBefore = new Set(keys.filter((key) => isKept({ ...lock, set: LOCK_SET }, key)));
      const locked = await acquire(run, caller, lock, keys);
      const unneeded: string[] = [];
      for (const { index, key, value } of group) {
        const note: LockNote = { kind: "change", ...lock, id: key };
        if (!locked.delete(key)) {
          run.send(index, "Busy", { note });
          continue;
        }
        await run.attempt([{ index }], async () => {
          const stored = await storedIfDifferent(caller, key, value);
          const reply = { key, value, previousValue: stored ? stored.value : value };
          if (stored) {
            run.send(index, "Changed", {
              reply,
              note: { ...note, value, version: stored.version },
            });
          } else {
            run.send(index, "Unchanged", { reply, note });
            if (!keptBefore.has(key)) unneeded.push(key);
          }
        });
      }
      // If this fails, the end of the execution releases them.
      if (unneeded.length > 0) await outcomeOf(release(caller, lock, unneeded));
    });
  }
}

/** A dry run, so that a value that could never be saved is refused before anything is sent. */
async function storedIfDifferent(caller: Caller, key: string, value: unknown) {
  const steps = [
    { operation: "state/get", key },
    { operation: "state/set", key, value, ifChanged: true },
  ] as const;
  const outcome = await outcomeOf(caller.call("workflow/commit", { steps, dryRun: true }));
  if (outcome instanceof ConditionFailed) return undefined;
  if (outcome instanceof WfstateError) throw outcome;
  return outcome.results[0] as { value: unknown; version: number };
}

export async function saveChange(run: Run): Promise<void> {
  const matcher = new Matcher<LockNote>(run, "change");
  const entries = run.readEach((fields) => locksOf(matcher, fields));
  for (const group of grouped(entries, ({ note }) => [note.workflowId, note.id])) {
    await run.attempt(group, async () => {
      const match = group.at(-1) ?? group[0];
      const { note, how } = match;
      const obstacle = matcher.parts(how).obstacleTo(note);
      if (!obstacle) return save(run, note, { value: note.value });
      if (obstacle.isLoud) throw new Obstructed(inWords(obstacle, ", so the change is not saved"));
      run.hint(inWords(obstacle, ", so a change is held back"));
      putOff(run, match, { value: note.value });
    });
  }
  for (const index of run.items.keys()) run.send(index, ONLY_OUTPUT);
}
