/** The way forward from each item. It is kept between runs, so a loop's turn reads only its own. */

import type { INode } from "n8n-workflow";

import { type Execution, type Outlet, outletKey, type Place, placeKey } from "./execution.js";
import { Links } from "./links.js";
import { type ClaimNote, isOpen, keyOfNote, type LockNote } from "./notes.js";

const trails = new WeakMap<object, Map<boolean, Trail>>();

export class Trail {
  private readonly read = new WeakSet<object>();
  private readonly fed = new Map<string, Outlet>();
  private readonly made = new Map<string, Place[][]>();
  private readonly starts = new Map<string, Place[]>();

  private constructor(readonly links: Links) {}

  /** Up to date with the execution. `traces` is as in `Links`. */
  static of(execution: Execution, traces: boolean): Trail {
    const known = trails.get(execution.record) ?? new Map<boolean, Trail>();
    const trail = known.get(traces) ?? new Trail(new Links(execution, traces));
    trails.set(execution.record, known.set(traces, trail));
    for (const [node, tasks] of Object.entries(execution.record.resultData.runData)) {
      if (!execution.shape.named(node)) continue;
      tasks.forEach((task, run) => {
        // n8n lists a run of an agent's tool before it has its result.
        if (trail.read.has(task) || !(task.data ?? task.error)) return;
        trail.read.add(task);
        trail.add({ node, run, output: 0 });
      });
    }
    return trail;
  }

  /** The items that left a node with this claim or lock. */
  startsOf(note: ClaimNote | LockNote): Place[] {
    return this.starts.get(keyOfNote(note)) ?? [];
  }

  /** The run of the node that got this outlet's items. */
  runFedBy(from: Outlet, { name }: INode): Outlet | undefined {
    return this.fed.get(JSON.stringify([outletKey(from), name]));
  }

  /** What the node made of this item, in groups. Items that were gathered share one group. */
  madeOf(place: Place, { name }: INode): Place[][] {
    return this.made.get(JSON.stringify([placeKey(place), name])) ?? [];
  }

  private add(run: Outlet): void {
    const { execution } = this.links;
    for (const from of execution.sourcesOf(run)) {
      this.fed.set(JSON.stringify([outletKey(from), run.node]), run);
    }
    for (const { inputs, outputs } of this.links.groupsOf(run)) {
      for (const input of inputs) {
        append(this.made, JSON.stringify([placeKey(input), run.node]), outputs);
      }
      for (const place of outputs) {
        const note = execution.noteAt(place);
        if (note && note.kind !== "slot" && isOpen(note))
          append(this.starts, keyOfNote(note), place);
      }
    }
  }
}

export function append<T>(lists: Map<string, T[]>, key: string, entry: T): void {
  const list = lists.get(key);
  if (list) list.push(entry);
  else lists.set(key, [entry]);
}
