/** Whether every part that came from a claim or a lock has arrived, and if not, what is in the way. */

import type { INode } from "n8n-workflow";

import { quoted } from "../../core/errors.js";
import { isDocument } from "../../core/json.js";
import { type End, Ends } from "./ends.js";
import type { Execution, Place } from "./execution.js";
import { does, isStock } from "./kinds.js";
import { Lineage, type Origins } from "./lineage.js";
import { type ClaimNote, isOpen, keyOfNote, type LockNote, type Note } from "./notes.js";
import { append, Trail } from "./trail.js";

/** The Match field. Only `item` leaves it to this node to see through Code and sub-workflows. */
export type How = "item" | "id" | "all";

export const CLOSERS = {
  claim: ["once/confirm", "once/fail", "once/release"],
  cursor: ["cursor/save"],
  change: ["change/save"],
};

/** The ends that have been found so far, as they belong to the notes of one set. */
interface Sorting<N> {
  ends: Ends;
  byNote: Map<string, End[]>;
  /** Many ends can share one large set of claims, and only the first of each sort need be kept. */
  sorts: Map<ReadonlySet<N>, Set<string>>;
}

export class Parts<N extends ClaimNote | LockNote> {
  private readonly trail: Trail;
  private readonly lineages = new Map<string | undefined, Lineage<N>>();
  private readonly sortings = new Map<string | undefined, Sorting<N>>();

  /** With `isRunning`, the items that the running node has in hand count as arrived. */
  constructor(
    readonly execution: Execution,
    private readonly kind: keyof typeof CLOSERS,
    private readonly how: How,
    readonly isRunning: boolean,
  ) {
    this.trail = Trail.of(execution, how === "item");
  }

  /** With a `set`, claims in other sets are passed over. */
  originsOf(place: Place | undefined, set?: string): Origins<N> {
    const isWanted = (note: Note): note is N =>
      note.kind === this.kind && (set === undefined || ("set" in note && note.set === set));
    const lineage =
      this.lineages.get(set) ?? new Lineage(this.execution, isWanted, this.trail.links);
    this.lineages.set(set, lineage);
    return lineage.originsOf(place);
  }

  endsOf(note: N): End[] {
    const set = "set" in note ? note.set : undefined;
    const closes = (node: INode) => does(node, ...CLOSERS[this.kind]);
    const sorting: Sorting<N> = this.sortings.get(set) ?? {
      ends: new Ends(this.execution, this.trail, closes, this.isRunning),
      byNote: new Map(),
      sorts: new Map(),
    };
    this.sortings.set(set, sorting);
    for (const end of sorting.ends.onwardFrom(this.trail.startsOf(note))) {
      this.sort(sorting, end, this.originsOf(end.place, set));
    }
    return sorting.byNote.get(keyOfNote(note)) ?? [];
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

  private sort({ byNote, sorts }: Sorting<N>, found: End, origins: Origins<N>): void {
    const named = this.namedIn(origins);
    const end = (!named && this.inDoubt(found, origins)) || found;
    if (!named && this.kind === "claim") {
      const known = sorts.get(origins.notes) ?? new Set();
      const sort = `${end.isLoud} ${end.kind} ${end.why}`;
      if (known.has(sort)) return;
      sorts.set(origins.notes, known.add(sort));
    }
    for (const note of named ?? origins.notes)
      if (isOpen(note)) append(byNote, keyOfNote(note), end);
  }

  /** Items that cannot be told apart are all done if all arrive. One that does not stops them all. */
  private inDoubt(end: End, { unsureAt }: Origins<N>): End | undefined {
    if (!unsureAt || this.how === "all" || ["waiting", "finished"].includes(end.kind)) return;
    const mend = mendForDoubt(this.execution.nodeAt(unsureAt));
    if (this.how === "id") return end.kind === "failed" ? { ...end, mend } : undefined;
    const why = `${end.why}, and after ${quoted(unsureAt.node)} n8n cannot be sure which it is`;
    const kind = end.kind === "failed" ? "failed" : "cut";
    return { ...end, kind, why, mend, isLoud: true };
  }

  /** Under By ID the items carry their ids, so one that names some notes is taken to be theirs. */
  private namedIn({ notes, unsureAt }: Origins<N>): N[] | undefined {
    if (!unsureAt || this.how !== "id") return undefined;
    const texts = new Set(textsIn(this.execution.itemAt(unsureAt)?.json));
    const named = [...notes].filter((note) => texts.has(note.id));
    return named.length > 0 ? named : undefined;
  }
}

export function mendForDoubt(node: INode): string {
  const [name, id] = [quoted(node.name), `{{ $(${JSON.stringify(node.name)}).item.json.id }}`];
  const mend = isStock(node, "executeWorkflow")
    ? `In ${name}, set Mode to Run Once for Each Item and On Error to Continue (using error ` +
      "output), and leave Match at its default."
    : `Have ${name} keep each item's fields. Or have it give each item's id in a field, and set ` +
      `Match to By ID with an ID such as ${id}.`;
  return `${mend} If an item stands for all that went in, set Match to All.`;
}

export function inWords({ why, mend }: Pick<End, "why" | "mend">, consequence = ""): string {
  return `${why}${consequence}.${mend ? ` ${mend}` : ""}`;
}

function textsIn(value: unknown): string[] {
  const isNested = Array.isArray(value) || isDocument(value);
  return isNested ? Object.values(value).flatMap(textsIn) : [String(value).trim()];
}
