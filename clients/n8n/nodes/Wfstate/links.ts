/** Which items an item was made from. This is n8n's own account, where that can be trusted. */

import { type Execution, type Outlet, outletKey, type Place, placeKey } from "./execution.js";
import { isStock, passesOn, rebuilds, runsOnceForAll } from "./kinds.js";

/** In place of an item's index: the whole run of a node, which comes from all of its input. */
export const WHOLE_RUN = -1;

export class Links {
  private readonly traced = new Map<string, Map<string, Place> | undefined>();
  private readonly regained = new Map<string, Map<string, Place>>();

  /** With `traces`, an item that a Code node or a sub-workflow rebuilt is known by its fields. */
  constructor(
    readonly execution: Execution,
    readonly traces: boolean,
  ) {}

  parentsOf(place: Place): Place[] {
    const { execution } = this;
    if (place.index === WHOLE_RUN) return execution.inputsOf(place);
    const run = { ...place, output: 0 };
    if (runsOnceForAll(execution.nodeAt(place))) return [{ ...run, index: WHOLE_RUN }];
    const linked = rebuilds(execution.nodeAt(place))
      ? [this.tracesOf(run)?.get(placeKey(place)) ?? []].flat()
      : execution.linkedTo(place);
    return linked.length > 0 ? linked : [{ ...run, index: WHOLE_RUN }];
  }

  /** As `parentsOf`, but an item that was aggregated and split out again comes from itself alone. */
  nearestParentsOf(place: Place): Place[] {
    if (!isStock(this.execution.nodeAt(place), "splitOut")) return this.parentsOf(place);
    const key = outletKey(place);
    const regained = this.regained.get(key) ?? this.regainedIn({ ...place, output: 0 });
    const itself = this.regained.set(key, regained).get(key)?.get(placeKey(place));
    return itself ? [itself] : this.parentsOf(place);
  }

  /** The outputs of a run, in groups that were each made from the same inputs. */
  groupsOf(run: Outlet): { inputs: Place[]; outputs: Place[] }[] {
    const groups = new Map<string, { inputs: Place[]; outputs: Place[] }>();
    for (const output of this.execution.outputsOf(run)) {
      const parents = this.parentsOf(output);
      const key = JSON.stringify(parents.map(placeKey));
      const group = groups.get(key) ?? {
        inputs: parents[0]?.index === WHOLE_RUN ? this.execution.inputsOf(run) : parents,
        outputs: [],
      };
      group.outputs.push(output);
      groups.set(key, group);
    }
    return [...groups.values()];
  }

  /** Aggregate lists its items in order, so a list with an entry for each gives them back. */
  private regainedIn(split: Outlet): Map<string, Place> {
    const { execution } = this;
    const field = String(execution.nodeAt(split).parameters.fieldToSplitOut).trim();
    const regained = new Map<string, Place>();
    for (const { inputs, outputs } of this.groupsOf(split)) {
      let from = inputs;
      while (from[0] && !from[1] && passesOn(execution.nodeAt(from[0]))) {
        from = this.parentsOf(from[0]);
      }
      const [whole, other] = from;
      if (!whole || other || !isStock(execution.nodeAt(whole), "aggregate")) continue;
      const { options } = execution.nodeAt(whole).parameters as { options?: { mergeLists?: true } };
      const gathered = this.parentsOf(whole);
      const isList = Array.isArray(execution.itemAt(whole)?.json[field]) && !options?.mergeLists;
      if (!isList || gathered.length !== outputs.length) continue;
      outputs.forEach((output, at) => regained.set(placeKey(output), gathered[at] ?? whole));
    }
    return regained;
  }

  private tracesOf(run: Outlet): Map<string, Place> | undefined {
    const key = outletKey(run);
    if (this.traces && !this.traced.has(key)) this.traced.set(key, byFields(this.execution, run));
    return this.traced.get(key);
  }
}

/**
 * The input of each output, if every output has all the fields of exactly one input, unchanged.
 * One equal field would not do: a receiver's reply can have an `id` that is also some row's.
 */
function byFields(execution: Execution, run: Outlet): Map<string, Place> | undefined {
  const jsonAt = (place: Place) => execution.itemAt(place)?.json ?? {};
  const textOf = (place: Place, names: string[]) => {
    const json = jsonAt(place);
    return JSON.stringify([names, names.map((name) => json[name])]);
  };
  const layouts = new Map<string, string[]>();
  const inputs = new Map<string, Place[]>();
  for (const input of execution.inputsOf(run)) {
    const names = Object.keys(jsonAt(input)).sort();
    layouts.set(JSON.stringify(names), names);
    const text = textOf(input, names);
    inputs.set(text, [input, ...(inputs.get(text) ?? []).slice(0, 1)]);
  }
  const found = new Map<string, Place>();
  for (const output of execution.outputsOf(run)) {
    const [input, other] = [...layouts.values()].flatMap(
      (names) => inputs.get(textOf(output, names)) ?? [],
    );
    if (!input || other) return undefined;
    found.set(placeKey(output), input);
  }
  return found;
}
