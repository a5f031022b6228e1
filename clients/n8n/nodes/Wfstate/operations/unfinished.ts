/** Whether anything that was read from a cursor is still to do. If so, moving it would lose that. */

import { randomUUID } from "node:crypto";

import { quoted } from "../../../core/errors.js";
import type { Place } from "../execution.js";
import { Lineage } from "../lineage.js";
import type { Matcher } from "../matching.js";
import type { ClaimNote, LockNote, Note } from "../notes.js";
import { grouped, type Run } from "../run.js";

export class Unfinished {
  private readonly claims: { place: Place; note: ClaimNote }[] = [];
  /** Items that failed or are still to be handled, and that have no claim to speak for them. */
  private readonly unclaimed: { place: Place; reason: string }[] = [];
  /** Kept between the runs of a loop, so that each page's ids are asked about once. */
  private readonly finished: Record<string, true | undefined>;

  constructor(
    private readonly run: Run,
    private readonly matcher: Matcher<LockNote>,
  ) {
    const { execution } = matcher;
    const claimed = new Lineage(execution, isClaimOrCursor);
    const addIfUnclaimed = (place: Place, reason: string) => {
      const notes = [...claimed.originsOf(place).notes.keys()];
      const isClaimed = notes.length > 0 && notes.every((note) => note.kind === "claim");
      if (!isClaimed) this.unclaimed.push({ place, reason });
    };
    for (const place of execution.everyPlace()) {
      const note = execution.noteAt(place);
      if (execution.isOnErrorOutput(place) || execution.isHiddenFailure(place)) {
        addIfUnclaimed(place, `${quoted(place.node)} failed on an item`);
      } else if (note?.kind === "claim" && ["new", "busy"].includes(note.standing)) {
        this.claims.push({ place, note });
      }
    }
    for (const place of execution.onTheirWay()) {
      addIfUnclaimed(place, `another branch from ${quoted(place.node)} has yet to run`);
    }
    const kept = run.context.getContext("node") as { finished?: Record<string, true> };
    this.finished = kept.finished ??= {};
  }

  async reasonToHold(cursor: LockNote): Promise<string | undefined> {
    const first = this.unclaimed.find(({ place }) => this.comesFrom(cursor, place));
    if (first) return first.reason;
    const batchOf = ({ place, note }: (typeof this.claims)[number]) =>
      JSON.stringify([
        cursor.workflowId,
        cursor.id,
        place.node,
        place.run,
        note.workflowId,
        note.set,
      ]);
    const claims = this.claims.filter(({ place }) => this.comesFrom(cursor, place));
    for (const group of grouped(claims, batchOf)) {
      if (this.finished[batchOf(group[0])]) continue;
      const { workflowId, set } = group[0].note;
      const caller = await this.run.caller(workflowId);
      const ids = group.map(({ note }) => note.id);
      const asked = await caller.call("once/claim", {
        set,
        ids,
        token: randomUUID(),
        dryRun: true,
      });
      const [open] = [...asked.claimed, ...asked.busy];
      if (open !== undefined) return `${quoted(String(open))} is not done yet`;
      this.finished[batchOf(group[0])] = true;
    }
    return undefined;
  }

  private comesFrom(cursor: LockNote, place: Place): boolean {
    for (const note of this.matcher.lineage().originsOf(place).notes.keys()) {
      if (note.id === cursor.id && note.workflowId === cursor.workflowId) return true;
    }
    return false;
  }
}

/** A cursor's note ends the search too: a claim from before the read says nothing of these items. */
function isClaimOrCursor(note: Note): note is Note {
  return note.kind === "claim" || note.kind === "cursor";
}
