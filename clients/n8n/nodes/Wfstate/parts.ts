/** Whether every part that came from a claim or a lock has arrived, and if not, what is in the way. */

import { quoted } from "../../core/errors.js";
import { isDocument } from "../../core/json.js";
import { type End, Ends } from "./ends.js";
import type { Execution, Place } from "./execution.js";
import { does } from "./kinds.js";
import { Lineage, type Origins } from "./lineage.js";
import { Links } from "./links.js";
import { type ClaimNote, isOpen, keyOfNote, type LockNote, type Note } from "./notes.js";

/** The Match field. Only `item` leaves it to this node to see through Code and sub-workflows. */
export type How = "item" | "id" | "all";

export const CLOSERS = {
  claim: ["once/confirm", "once/fail", "once/release"],
  cursor: ["cursor/save"],
  change: ["change/save"],
};

export class Parts<N extends ClaimNote | LockNote> {
  private readonly links: Links;
  private readonly lineages = new Map<string | undefined, Lineage<N>>();
  private readonly endsBySet = new Map<string | undefined, Map<string, End[]>>();
  private ends: End[] | undefined;

  /** With `isRunning`, the items that the running node has in hand count as arrived. */
  constructor(
    readonly execution: Execution,
    private readonly kind: keyof typeof CLOSERS,
    private readonly how: How,
    readonly isRunning: boolean,
  ) {
    this.links = new Links(execution, how === "item");
  }

  /** With a `set`, claims in other sets are passed over. */
  originsOf(place: Place | undefined, set?: string): Origins<N> {
    const isWanted = (note: Note): note is N =>
      note.kind === this.kind && (set === undefined || ("set" in note && note.set === set));
    const lineage = this.lineages.get(set) ?? new Lineage(this.execution, isWanted, this.links);
    this.lineages.set(set, lineage);
    return lineage.originsOf(place);
  }

  endsOf(note: N): End[] {
    const set = "set" in note ? note.set : undefined;
    const ends = this.endsBySet.get(set) ?? this.sorted(set);
    this.endsBySet.set(set, ends);
    return ends.get(keyOfNote(note)) ?? [];
  }

  /** The gravest reason why the note's work cannot count as done, if there is one. */
  obstacleTo(note: N): End | undefined {
    const ends = this.endsOf(note);
    return (
      ends.find((end) => end.isLoud) ??
      ends.find(({ kind }) => kind === "failed" || kind === "cut") ??
      ends.find((end) => end.leadsToClose) ??
      ends.find(({ kind }) => kind === "waiting")
    );
  }

  /** Whether the workflow chose to do nothing about it. */
  isFilteredOut(note: N): boolean {
    const kinds = new Set(this.endsOf(note).map(({ kind }) => kind));
    return kinds.delete("filtered") && [...kinds].every((kind) => kind === "finished");
  }

  private sorted(set: string | undefined): Map<string, End[]> {
    this.ends ??= new Ends(
      this.links,
      (node) => does(node, ...CLOSERS[this.kind]),
      this.isRunning,
    ).all;
    // Many ends can share one large set of claims, and only the first of each sort need be kept.
    const seen = new Map<ReadonlySet<N>, Set<string>>();
    const byNote = new Map<string, End[]>();
    for (const found of this.ends) {
      const origins = this.originsOf(found.place, set);
      const end = this.inDoubt(found, origins) ?? found;
      const named = this.namedIn(origins);
      const sorts = seen.get(origins.notes) ?? new Set();
      const sort = `${end.isLoud} ${end.kind} ${end.why}`;
      if (!named && sorts.has(sort)) continue;
      if (!named && this.kind === "claim") seen.set(origins.notes, sorts.add(sort));
      for (const note of named ?? origins.notes) {
        if (!isOpen(note)) continue;
        const ends = byNote.get(keyOfNote(note)) ?? [];
        byNote.set(keyOfNote(note), ends);
        ends.push(end);
      }
    }
    return byNote;
  }

  /** Items that cannot be told apart are all done if all arrive. One that does not stops them all. */
  private inDoubt(end: End, { unsureAt }: Origins<N>): End | undefined {
    if (!unsureAt || this.how !== "item" || ["waiting", "finished"].includes(end.kind)) return;
    const why = `${end.why}, and after ${quoted(unsureAt.node)} n8n cannot be sure which it is`;
    const kind = end.kind === "failed" ? "failed" : "cut";
    return { ...end, kind, why, mend: mendForDoubt(unsureAt.node), isLoud: true };
  }

  /** Under By ID the items carry their ids, so one that names some notes is taken to be theirs. */
  private namedIn({ notes, unsureAt }: Origins<N>): N[] | undefined {
    if (!unsureAt || this.how !== "id") return undefined;
    const texts = new Set(textsIn(this.execution.itemAt(unsureAt)?.json));
    const named = [...notes].filter((note) => texts.has(note.id));
    return named.length > 0 ? named : undefined;
  }
}

export function mendForDoubt(node: string): string {
  const id = `{{ $(${JSON.stringify(node)}).item.json.id }}`;
  return (
    `Have ${quoted(node)} keep each item's fields, or set Match to By ID with an ID such as ${id}. ` +
    "If an item stands for all that went in, set Match to All."
  );
}

export function inWords({ why, mend }: End, consequence = ""): string {
  return `${why}${consequence}.${mend ? ` ${mend}` : ""}`;
}

function textsIn(value: unknown): string[] {
  const isNested = Array.isArray(value) || isDocument(value);
  return isNested ? Object.values(value).flatMap(textsIn) : [String(value).trim()];
}
