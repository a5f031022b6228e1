/** What handling an id gave: keeping it when the claim is settled, and reading it at Claim. */

import { inBatches } from "../../../core/batches.js";
import type { Caller } from "../../../core/caller.js";
import { InvalidRequest, quoted } from "../../../core/errors.js";
import { checkPayload, type IdWith } from "../../../core/ids.js";
import { listed } from "../../../core/readings.js";
import type { Fields } from "../fields.js";
import { grouped, type Run } from "../run.js";

export function resultIn(fields: Fields): { result?: unknown } {
  if (!fields.isFilledIn("options.result")) return {};
  const result = fields.value("options.result", "Result");
  checkPayload(result, "Result");
  return { result };
}

/**
 * The ids to settle, each with its result. The work is done by now, so an id whose result cannot be
 * kept is still settled, and `faults` says which items are to fail after that.
 */
export function withResults(run: Run, entries: { index: number; note: { id: string } }[]) {
  const faults: { index: number; error: Error }[] = [];
  const ids = grouped(entries, ({ note }) => note.id).map((parts): string | IdWith<string> => {
    const { id } = parts[0].note;
    try {
      const results = parts.map(({ index }) => resultIn(run.fields(index)));
      const [[kept] = [], other] = grouped(results, (each) => each);
      if (!other) return kept && "result" in kept ? { id, ...kept } : id;
      throw new InvalidRequest("Its items give different results. Gather them with Aggregate.");
    } catch (cause) {
      const detail = `${quoted(id)} is recorded, but with no result. ${(cause as Error).message}`;
      for (const { index } of parts) faults.push({ index, error: new InvalidRequest(detail) });
      return id;
    }
  });
  return { ids, faults };
}

/** Nothing, unless Claim's option asks for them. Only a claimed id's result is in its answer. */
export async function resultsOf(run: Run, caller: Caller, set: string, ids: string[]) {
  if (!run.fields(0).get("options.includeResult")) return undefined;
  const results = new Map<string, unknown>();
  for (const batch of inBatches(new Set(ids))) {
    for await (const { id, result } of listed(caller, { set, ids: batch })) results.set(id, result);
  }
  return results;
}
