/** Confirm, Fail and Release: finishing with the claims that items stand for. */

import type { INodeExecutionData } from "n8n-workflow";

import { InvalidRequest, LeaseLost, quoted } from "../../../core/errors.js";
import { ERROR_LENGTH } from "../../../core/generated/limits.js";
import { type Document, isDocument } from "../../../core/json.js";
import { withoutSecrets } from "../../../core/secrets.js";
import type { Fields } from "../fields.js";
import { letGo } from "../holds.js";
import { type Match, Matcher, passedOnFailure } from "../matching.js";
import type { ClaimNote } from "../notes.js";
import { ONLY_OUTPUT } from "../outputs.js";
import { grouped, type Run, workflowIn } from "../run.js";
import { withResults } from "./results.js";

type Settling = "once/confirm" | "once/fail" | "once/release";
type Claim = Omit<ClaimNote, "workflowId"> & { workflowId: string | undefined };

const NOT_HELD: Partial<Record<ClaimNote["standing"], string>> = {
  busy: "left Claim by Busy, so this execution has no claim on it.",
  done: "left Claim by Done, so this execution has no claim on it.",
  confirmed:
    "is confirmed already. To reach an earlier claim on the item, give its Set in Options.",
};

/** Reads which claims each item stands for. */
export function claimReader(run: Run): (fields: Fields) => { note: Claim; failedAt?: string }[] {
  let matcher: Matcher<ClaimNote> | undefined;
  return (fields) => {
    if (fields.get("match") !== "token") {
      matcher ??= new Matcher(run, "claim");
      return held(matcher.matchesOf(fields));
    }
    const [set, token] = [fields.name("set", "Set"), fields.name("holder", "Claim Token")];
    const workflowId = workflowIn(fields);
    const id = fields.id({ mayBeBroken: true });
    return [{ note: { kind: "claim", workflowId, set, token, id, standing: "new" } }];
  };
}

function held(matches: Match<ClaimNote>[]): Match<ClaimNote>[] {
  const open = matches.filter(({ note }) => !NOT_HELD[note.standing]);
  const [first] = matches;
  if (open.length > 0 || !first) return open;
  throw new InvalidRequest(`${quoted(first.note.id)} ${NOT_HELD[first.note.standing]}`);
}

export async function settle(run: Run): Promise<void> {
  const operation = run.operation as Settling;
  const claimsOf = claimReader(run);
  const read = run.readEach((fields) => {
    const settings = settingsOf(operation, fields, run.items[fields.index]);
    return claimsOf(fields).map((match) => ({ ...match, settings }));
  });
  // An item may have been split on its way here, and is not done if any part of it failed.
  const failures = new Map(
    read.flatMap((each) => (each.failedAt ? [[each.note, each.failedAt]] : [])),
  );
  const entries = read.filter((entry) => {
    const failedAt = operation === "once/confirm" && failures.get(entry.note);
    if (failedAt) run.fail([entry], passedOnFailure(failedAt, "it is not confirmed"));
    return !failedAt && entry.note.standing !== "preview";
  });
  if (read.some(({ note }) => note.standing === "preview")) {
    run.hint("A test of the trigger takes no items, so nothing was written.");
  }

  const results = new Map<number, { note?: ClaimNote; details: Document }>();
  const shared = ({ note, settings }: (typeof entries)[number]) =>
    [note.workflowId, note.set, note.token, settings] as const;
  // Even if the node is about to stop the workflow: work that was done must be recorded.
  for (const group of grouped(entries, shared)) {
    await run.attempt(group, async () => {
      const [workflow, set, token, settings] = shared(group[0]);
      const caller = await run.caller(workflow);
      const workflowId = await caller.connection.workflow();
      const ids = group.map(({ note }) => note.id);
      const kept = withResults(run, group);
      const request = { ...settings, set, ids: kept.ids, token, runId: run.runId };
      const answer = await caller.call(operation, request);
      for (const fault of kept.faults) run.fail([fault], fault.error);
      letGo({ workflowId, set, token }, ids);
      const [lost, parked] = [
        new Set(answer.lost),
        new Set("parked" in answer ? answer.parked : []),
      ];
      for (const { index, note } of group) {
        const { id } = note;
        if (lost.has(id)) run.fail([{ index }], lostClaim(id));
        results.set(index, {
          details: { set, id, ...(operation === "once/fail" && { parked: parked.has(id) }) },
          ...(operation === "once/confirm" && {
            note: { ...note, workflowId, standing: "confirmed" },
          }),
        });
      }
    });
  }
  run.items.forEach((_, index) => run.send(index, ONLY_OUTPUT, results.get(index)));
}

function settingsOf(operation: Settling, fields: Fields, item?: INodeExecutionData): Document {
  if (operation === "once/confirm") return fields.options("ttl", "sliding");
  if (operation === "once/release") return {};
  // Not `options`: a blank error must not leave the failure uncounted.
  const error: unknown = fields.get("options.error") || item?.error || item?.json.error;
  const message = isDocument(error) && error.message ? error.message : error;
  const text = typeof message === "string" ? message : JSON.stringify(message);
  const kept = text && withoutSecrets(text).slice(0, ERROR_LENGTH);
  return { ...fields.options("retryAfter", "maxFailures"), error: kept };
}

function lostClaim(id: string): LeaseLost {
  return new LeaseLost(
    `The claim on ${quoted(id)} is over: it was finished already, or its lease ended and ` +
      "another run took it, which may handle it again.",
  );
}
