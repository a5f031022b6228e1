/** What Save Cursor and Save Change share: a write that waits until nothing is in its way. */

import type { Document } from "../../../core/json.js";
import type { RunOf } from "../ending.js";
import { ledgerOf } from "../ledger.js";
import { type Match, Matcher } from "../matching.js";
import { keyOfNote, type LockNote } from "../notes.js";
import type { Run } from "../run.js";
import { save } from "./locks.js";
import { Unfinished } from "./unfinished.js";

export function putOff(run: Run, { note, how }: Match<LockNote>, request: Document): void {
  const node = run.context.getNode().name;
  ledgerOf(run).saves[keyOfNote(note)] = { note, how, node, request };
}

export async function saveWhatIsDue(anyRun: Run, runOf: RunOf): Promise<void> {
  const matchers = {
    cursor: new Matcher<LockNote>(anyRun, "cursor", false),
    change: new Matcher<LockNote>(anyRun, "change", false),
  };
  for (const { note, how, node, request } of Object.values(ledgerOf(anyRun).saves)) {
    const [run, parts] = [runOf(node), matchers[note.kind].parts(how)];
    await run.attempt([], async () => {
      const obstacle =
        note.kind === "cursor"
          ? await new Unfinished(run, parts).reasonToHold(note)
          : parts.obstacleTo(note);
      if (!obstacle) await save(run, note, request);
    });
  }
}
