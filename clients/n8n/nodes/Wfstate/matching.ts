/** Which claims or locks an input item stands for. Where that is in doubt, it asks. */

import { InvalidRequest, quoted } from "../../core/errors.js";
import { idText } from "../../core/ids.js";
import { Execution } from "./execution.js";
import type { Fields } from "./fields.js";
import { Lineage, type Origins } from "./lineage.js";
import type { ClaimNote, LockNote, Note } from "./notes.js";
import type { Run } from "./run.js";

export interface Match<N extends Note> {
  note: N;
  /** A node that failed on the item and passed it on all the same. */
  failedAt: string | undefined;
}

const WORDS = {
  claim: { source: "a Claim, a Take or a Wfstate Trigger", name: "ID" },
  cursor: { source: "Read Cursor", name: "key" },
  change: { source: "Check for Change", name: "key" },
};

export class Matcher<N extends ClaimNote | LockNote> {
  readonly execution: Execution;
  private readonly lineages = new Map<string | undefined, Lineage<N>>();
  private readonly indexes = new WeakMap<object, Map<string, Match<N>[]>>();

  constructor(
    run: Run,
    private readonly kind: N["kind"],
  ) {
    if (run.isTool) {
      throw new InvalidRequest(
        "A tool cannot follow an item back. Set Match to By Token, and give it the claim's token.",
      );
    }
    this.execution = new Execution(run.context);
  }

  /** With a `set`, claims in other sets are passed over. */
  lineage(set?: string): Lineage<N> {
    const isWanted = (note: Note): note is N =>
      note.kind === this.kind && (set === undefined || ("set" in note && note.set === set));
    const lineage = this.lineages.get(set) ?? new Lineage(this.execution, isWanted);
    this.lineages.set(set, lineage);
    return lineage;
  }

  matchesOf(fields: Fields): Match<N>[] {
    const { source, name } = WORDS[this.kind];
    const lineage = this.lineage(fields.optionalName("options.set", "Set"));
    const origins = lineage.originsOf(this.execution.placeOfInput(fields.index));
    if (origins.notes.size === 0) {
      throw new InvalidRequest(
        `This item does not come from ${source}. If that node is pinned, unpin it.`,
      );
    }
    const how = fields.get("match");
    if (how === "id") return this.named(fields, origins);
    if (origins.unsureAt && how !== "all") {
      throw new InvalidRequest(
        `After ${quoted(origins.unsureAt)}, n8n cannot be sure which item this is. ` +
          `Set Match to By ID and give its ${name}, or to All if it stands for all that went in.`,
      );
    }
    return Array.from(origins.notes, ([note, failedAt]) => ({ note, failedAt }));
  }

  private named(fields: Fields, origins: Origins<N>): Match<N>[] {
    const given = fields.get("id");
    const ids = Array.isArray(given)
      ? given.map((id) => idText(id, "ID", { mayBeBroken: true }))
      : [fields.name("id", "ID", { mayBeBroken: true })];
    const index = this.indexOf(origins);
    return ids.flatMap((id) => {
      const matches = index.get(id);
      if (matches) return matches;
      throw new InvalidRequest(`${quoted(id)} is not among those that this item can come from.`);
    });
  }

  private indexOf({ notes }: Origins<N>): Map<string, Match<N>[]> {
    let index = this.indexes.get(notes);
    if (!index) {
      this.indexes.set(notes, (index = new Map<string, Match<N>[]>()));
      for (const [note, failedAt] of notes) {
        index.set(note.id, [...(index.get(note.id) ?? []), { note, failedAt }]);
      }
    }
    return index;
  }
}

export function passedOnFailure(node: string, consequence: string): InvalidRequest {
  return new InvalidRequest(`${quoted(node)} failed on this item, so ${consequence}.`);
}
