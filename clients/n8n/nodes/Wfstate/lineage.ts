/** Following an item back, node by node, to the notes of the items that it was made from. */

import { type Execution, type Place, placeKey } from "./execution.js";
import { gathers, rebuilds } from "./kinds.js";
import { Links, WHOLE_RUN } from "./links.js";
import type { Note } from "./notes.js";

export interface Origins<N extends Note> {
  notes: ReadonlySet<N>;
  /** Past this item, the item may stand for any of the notes, and need not stand for all. */
  unsureAt?: Place | undefined;
  /** A node that may have left some of the notes out, so that no item stands for them. */
  unevenAt?: string | undefined;
}

export class Lineage<N extends Note> {
  private readonly known = new Map<string, Origins<N>>();
  private readonly none: Origins<N> = { notes: new Set() };

  /** Each way back ends at its first note that `isWanted`. */
  constructor(
    private readonly execution: Execution,
    private readonly isWanted: (note: Note) => note is N,
    private readonly links = new Links(execution, true),
  ) {}

  /** With a stack of its own, since a long loop has more steps than the call stack has room for. */
  originsOf(start: Place | undefined): Origins<N> {
    const stack = start ? [{ place: start, parents: undefined as Place[] | undefined }] : [];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const { place, parents } = top;
      const key = placeKey(place);
      if (parents) {
        this.known.set(key, this.derived(place, parents));
        stack.pop();
      } else if (this.known.has(key)) {
        stack.pop();
      } else {
        const note = this.execution.noteAt(place);
        const isFound = note && this.isWanted(note);
        this.known.set(key, isFound ? { notes: new Set([note]) } : this.none);
        if (isFound) continue;
        top.parents = this.links.nearestParentsOf(place);
        for (const parent of top.parents) stack.push({ place: parent, parents: undefined });
      }
    }
    return (start && this.known.get(placeKey(start))) ?? this.none;
  }

  private derived(place: Place, parents: Place[]): Origins<N> {
    const each = parents.map((parent) => this.known.get(placeKey(parent)) ?? this.none);
    const [first] = each;
    if (!first || each.length > 1) return this.joined(place, each);
    // The doubt began with the run, and this is the item of that run which can be looked at.
    const isFirstInDoubt = first.unsureAt?.index === WHOLE_RUN;
    return isFirstInDoubt ? { ...first, unsureAt: place } : first;
  }

  private joined(place: Place, each: Origins<N>[]): Origins<N> {
    const { execution } = this;
    const node = execution.nodeAt(place);
    const distinct = new Set(each.map((origins) => origins.notes));
    const notes = new Set([...distinct].flatMap((some) => [...some]));
    const differ = each.some((origins) => origins.notes.size !== notes.size);
    const isUnsure = differ && !gathers(node) && !execution.isPinned(place);
    const isUneven =
      isUnsure && !(rebuilds(node) && execution.outputsOf(place).length === each.length);
    const wasUnsure = each.some((origins) => origins.unsureAt);
    const wasUnevenAt = each.find((origins) => origins.unevenAt)?.unevenAt;
    return {
      notes,
      unsureAt: isUnsure || wasUnsure ? place : undefined,
      unevenAt: wasUnevenAt ?? (isUneven ? node.name : undefined),
    };
  }
}
