/** Keeping a cursor before the rows that Limit or Execute Once leaves for a later run. */

import type { INode } from "n8n-workflow";

import { InvalidRequest, quoted } from "../../../core/errors.js";
import { isDocument } from "../../../core/json.js";
import { type End, EXECUTE_ONCE } from "../ends.js";
import { type Execution, type Place, placeKey } from "../execution.js";
import { isStock } from "../kinds.js";
import { Links } from "../links.js";
import { compared } from "../ordering.js";
import { append } from "../trail.js";

/** The values that some rows had, by a node's name and the way to a field of its items. */
type Columns = Map<string, unknown[]>;

export interface Choice {
  /** What the node would save, of the `values` that its items give. */
  value: unknown;
  values: unknown[];
  /** Whether that is the highest. A last value may count up or down. */
  ifGreater: boolean;
}

/** The value for the node named `save` to write, so that a later run reads the rows that were cut. */
export function shortOf(
  execution: Execution,
  cuts: End[],
  arrived: Place[],
  choice: Choice,
  save: string,
) {
  const { value, values, ifGreater } = choice;
  const [cut] = cuts;
  const places = cuts.map(({ place }) => place);
  const expression = String(execution.shape.named(save)?.parameters.value);
  const column = cut && columnOf(execution, places, arrived, { expression, value });
  if (!column) return value;
  const orders = column.left.map((each) => compared(each, column.bound));
  const passes = ifGreater && orders.includes(-1);
  if (!passes && !orders.includes(0)) return value;
  // The cut fell among rows with one value, so the cursor stops before them all.
  const lower = values.filter((each) => ifGreater && compared(each, value) === -1);
  if (!passes && lower.length > 0) return highestOf(lower);
  const mend = mendFor(execution, cut.at, save, passes);
  throw new InvalidRequest(
    `The cursor would pass rows that ${quoted(cut.at.name)} leaves out. ${mend}`,
  );
}

function mendFor({ shape }: Execution, at: INode, save: string, isOutOfOrder: boolean): string {
  const name = quoted(at.name);
  if (!isStock(at, "limit")) return EXECUTE_ONCE;
  if (!shape.after(at).some((node) => node.name === save)) {
    return `Wire Save Cursor only after ${name} and the send.`;
  }
  const start = isOutOfOrder ? `Sort them in rising order before ${name}, or put` : "Put";
  return `${start} Claim before ${name}, with Confirm after the send and Done wired to Save Cursor.`;
}

/**
 * The field that the Value comes from, since an expression cannot be worked out for a row that
 * never came. It is one that the expression names, or that holds the value, and at best both.
 */
function columnOf(
  execution: Execution,
  cut: Place[],
  arrived: Place[],
  { expression, value }: { expression: string; value: unknown },
) {
  const [ofCut, ofArrived] = [columnsBehind(execution, cut), columnsBehind(execution, arrived)];
  const words = new Set(expression.match(/[\p{L}\p{N}_]+/gu));
  const candidates = [...ofCut].flatMap(([key, left]) => {
    const kept = ofArrived.get(key);
    if (!kept) return [];
    const [node = "", ...path] = JSON.parse(key) as string[];
    const holdsIt = [...kept, ...left].some((each) => String(each) === String(value));
    const isNamed = path.every((name) => words.has(name));
    if (!holdsIt && !isNamed) return [];
    const likelihood = Number(holdsIt) * 4 + Number(isNamed) * 2 + Number(words.has(node));
    return { left, likelihood, bound: holdsIt ? value : highestOf(kept) };
  });
  return candidates.sort((one, other) => other.likelihood - one.likelihood)[0];
}

/** The fields of these items, and of all that they were made from since Read Cursor. */
function columnsBehind(execution: Execution, starts: Place[]): Columns {
  const links = new Links(execution, true);
  const columns: Columns = new Map();
  const add = (path: string[], value: unknown) => {
    if (!isDocument(value)) return append(columns, JSON.stringify(path), value);
    for (const [name, inner] of Object.entries(value)) add([...path, name], inner);
  };
  const places = new Map(starts.map((place) => [placeKey(place), place]));
  for (const place of places.values()) {
    if (execution.noteAt(place)?.kind === "cursor") continue;
    add([place.node], execution.itemAt(place)?.json ?? {});
    for (const parent of links.parentsOf(place)) places.set(placeKey(parent), parent);
  }
  return columns;
}

function highestOf(values: unknown[]): unknown {
  return values.reduce((best, each) => (compared(each, best) === 1 ? each : best));
}
