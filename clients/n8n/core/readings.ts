// Written by `make generate`. Do not edit.
// A copy of clients/typescript/src/core/readings.ts.

/** Comparing one reading of a source with a set. The caller holds the set's lock. */

import type { Caller } from "./caller.js";
import { quoted, TooManyRemovals } from "./errors.js";
import type { IdEntry, OnceClaimResponse } from "./generated/types.js";
import type { IdWith } from "./ids.js";

// With fewer ids than this, losing half of them is no sign that the source is down.
const FEWEST_TO_DOUBT = 10;
// Listing an id costs a small part of what claiming it does. A listing therefore pays for a reading
// of some size, as long as the set is not many times larger.
const FEWEST_WORTH_LISTING = 100;
const MOST_LISTED_FOR_EACH = 10;

export interface Comparison {
  /** The ids of the reading whose claims could only answer `done`. The service decides the rest. */
  unchanged: Set<string>;
  /** What to claim for the ids that the reading lacks. */
  lacking: IdWith<string>[];
  /** The reading lacks so much that the source may be down. `lacking` is then empty. */
  doubt?: TooManyRemovals;
}

/** It is taken before the source is read, so that an old reading never undoes a newer one. */
export function lockOnSet(set: string): string {
  return `changes:${set}`;
}

/** `removed` says that the reading is complete. `mend` tells a person how to overrule a doubt. */
export async function compared(
  caller: Caller,
  set: string,
  reading: ReadonlyMap<string, unknown>,
  removed: boolean | "any",
  mend: string,
): Promise<Comparison> {
  const unchanged = new Set<string>();
  const absent: string[] = [];
  let known = 0;
  if (removed || reading.size >= FEWEST_WORTH_LISTING) {
    for await (const { id, status, value, slidingSeconds } of listed(caller, { set })) {
      // Only a claim keeps a sliding id from expiring.
      const isAtRest = status === "done" && slidingSeconds === null;
      if (!reading.has(id)) absent.push(id);
      else if (isAtRest && isSame(value, reading.get(id))) unchanged.add(id);
      if (++known >= MOST_LISTED_FOR_EACH * reading.size && !removed) break;
    }
  }
  if (!removed) return { unchanged, lacking: await unfinishedBeside(caller, set, reading) };
  if (removed === "any" || known < FEWEST_TO_DOUBT || 2 * absent.length <= known) {
    return { unchanged, lacking: absent.map((id) => ({ id, gone: true })) };
  }
  const doubt = new TooManyRemovals(
    `The reading lacks ${String(absent.length)} of the ${String(known)} ids in ${quoted(set)}, ` +
      `so the source may be down, and no removal was handled. If they are really gone, ${mend}.`,
  );
  doubt.ids = absent;
  return { unchanged, lacking: [], doubt };
}

/** A source that is read from a cursor never shows these again. */
async function unfinishedBeside(
  caller: Caller,
  set: string,
  reading: ReadonlyMap<string, unknown>,
) {
  const found: IdWith<string>[] = [];
  for await (const { id, pendingValue, pendingRemoval } of listed(caller, { set, pending: true })) {
    if (reading.has(id)) continue;
    found.push(pendingRemoval ? { id, gone: true } : { id, value: pendingValue });
  }
  return found;
}

/** What has become of a claimed id, by what its claim answered. */
export function changeOf(
  { id, value = null, gone }: IdWith<string>,
  answer: Pick<OnceClaimResponse, "previous" | "attempts">,
) {
  const before = Object.hasOwn(answer.previous, id) ? answer.previous[id] : undefined;
  return {
    id,
    kind: gone ? "removed" : before?.value === undefined ? "added" : "changed",
    value,
    previous: before?.value ?? null,
    result: before?.result ?? null,
    retried: Object.hasOwn(answer.attempts, id),
  };
}

export async function* listed(
  caller: Caller,
  filter: { set: string; pending?: true; ids?: string[] },
): AsyncGenerator<IdEntry, void> {
  for await (const page of caller.pages("workflow/inspect", { space: "once", ...filter })) {
    yield* page.entries as IdEntry[];
  }
}

/** As the service compares: the order of members does not count. */
function isSame(one: unknown, other: unknown): boolean {
  if (!isCollection(one) || !isCollection(other)) return one === other;
  const names = Object.keys(one);
  return (
    one.constructor === other.constructor &&
    names.length === Object.keys(other).length &&
    names.every((name) => Object.hasOwn(other, name) && isSame(one[name], other[name]))
  );
}

function isCollection(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
