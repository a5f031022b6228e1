/** Operations that are one call for each item, in order: on a key, a commit, and Host File. */

import type { Caller } from "../../../core/caller.js";
import {
  ConditionFailed,
  InvalidRequest,
  outcomeOf,
  OutOfRange,
  VersionConflict,
  WfstateError,
} from "../../../core/errors.js";
import { type OperationName, OPERATIONS } from "../../../core/generated/operations.js";
import type { Document } from "../../../core/json.js";
import type { Fields } from "../fields.js";
import type { Slot } from "../notes.js";
import { outputsOf } from "../outputs.js";
import { inWords } from "../parts.js";
import { type Run, workflowIn } from "../run.js";
import { Obstructed } from "../untold.js";
import type { Answer } from "../tries.js";
import { claimReader } from "./claimed.js";
import { fenced, slotReader } from "./fence.js";
import { REQUESTS } from "./requests.js";
import { resultIn } from "./results.js";

// As base64, more than this would near Lambda's limit on a request.
const LARGEST_INLINE_FILE = 3 * 1024 * 1024;

export async function onKey(run: Run): Promise<void> {
  const operation = run.operation as OperationName;
  const slotsOn = OPERATIONS[operation]?.writes ? slotReader(run) : () => [];
  const entries = run.readEach((fields) => ({
    workflow: workflowIn(fields),
    slots: slotsOn(fields),
    request: requestFor(operation, fields),
  }));
  const reads = new Map<string, Answer>();
  await inTurn(run, entries, async (caller, { index, workflow, request }) => {
    if (OPERATIONS[operation].writes) return write(run, caller, index, request);
    const question = JSON.stringify([workflow, request]);
    const answer = reads.get(question) ?? (await ask(run, caller, request));
    reads.set(question, answer);
    return answer;
  });
}

export async function commit(run: Run): Promise<void> {
  const [claimsOf, slotsOn] = [claimReader(run), slotReader(run)];
  const stepsIn = (fields: Fields, workflow: (id: string | undefined) => void): Document[] => {
    const operation = String(fields.get("does"));
    if (operation !== "once/confirm") return [{ operation, ...requestFor(operation, fields) }];
    const claims = claimsOf(fields, { needsAll: true });
    return claims.flatMap(({ note, obstacle }) => {
      // A commit cannot wait for the other parts, since the item's output depends on its answer.
      const isBeside = obstacle?.kind === "waiting" && !obstacle.leadsToClose;
      if (obstacle && !isBeside) {
        const mend = obstacle.mend ?? "Gather the item's parts before the commit.";
        const words = inWords({ ...obstacle, mend }, ", so nothing is committed");
        throw obstacle.kind === "waiting" ? new InvalidRequest(words) : new Obstructed(words);
      }
      if (run.rehearsal) return { operation: "once/claim", set: note.set, ids: [note.id] };
      if (note.standing === "preview") {
        throw new InvalidRequest("A test takes no items, so nothing is committed.");
      }
      workflow(note.workflowId);
      const { set, id, token } = note;
      const ids = [fields.isFilledIn("options.result") ? { id, ...resultIn(fields) } : id];
      return { operation, set, ids, token, ...fields.options("ttl", "sliding") };
    });
  };
  const entries = run.readEach((fields) => {
    const workflows = new Set([workflowIn(fields)]);
    const steps = Array.from(fields.typed("steps.step") as Iterable<unknown>).flatMap((_, at) =>
      stepsIn(fields.within(`steps.step[${at}]`), (id) => workflows.add(id)),
    );
    const [workflow, other] = [...workflows].filter((id) => id !== undefined);
    if (other)
      throw new InvalidRequest("A commit works on one workflow, and the claim is another's.");
    return { workflow, slots: slotsOn(fields), request: { steps } };
  });
  await inTurn(run, entries, (caller, { index, request }) => write(run, caller, index, request));
}

export async function hostFile(run: Run): Promise<void> {
  const entries = run.readEach((fields) => ({
    workflow: workflowIn(fields),
    field: fields.name("binaryPropertyName", "Input Binary Field"),
  }));
  await inTurn(run, entries, async (caller, { index, field }) => {
    run.context.helpers.assertBinaryData(index, field);
    const bytes = await run.context.helpers.getBinaryDataBuffer(index, field);
    if (bytes.length <= LARGEST_INLINE_FILE) {
      return ask(run, caller, { value: bytes.toString("base64") });
    }
    const { url, uploadId } = await caller.call("storage/upload-file", { sizeBytes: bytes.length });
    await caller.connection.upload(url, bytes);
    return ask(run, caller, { uploadId });
  });
}

function requestFor(operation: string, fields: Fields): Document {
  const read = REQUESTS[operation];
  if (read) return read(fields);
  throw new InvalidRequest(`There is no operation ${operation}.`);
}

async function inTurn<T extends { index: number; workflow: string | undefined; slots?: Slot[] }>(
  run: Run,
  entries: T[],
  answerFor: (caller: Caller, entry: T) => Promise<Answer>,
): Promise<void> {
  const { answers } = run.tries;
  for (const entry of entries) {
    if (run.isStopping) return;
    await run.attempt([entry], async () => {
      const { index, workflow, slots } = entry;
      const { output, reply } = (answers[index] ??= await answerFor(
        await fenced(run, workflow, slots),
        entry,
      ));
      run.send(index, output, { reply });
    });
  }
}

function write(run: Run, caller: Caller, index: number, request: Document): Promise<Answer> {
  const idempotencyKey = `${run.tries.name}:${index}`;
  return ask(run, caller, { ...request, idempotencyKey, runId: run.runId });
}

async function ask(run: Run, caller: Caller, request: Document): Promise<Answer> {
  const [output = "", ifRefused] = outputsOf(run.operation);
  const outcome = await outcomeOf(caller.call(run.operation as OperationName, request));
  if (!(outcome instanceof WfstateError)) return { output, reply: without(outcome, "success") };
  const isRefusal = [OutOfRange, ConditionFailed, VersionConflict].some(
    (each) => outcome instanceof each,
  );
  if (!ifRefused || !isRefusal) throw outcome;
  const reply = without(outcome.problem, "success", "type", "title", "status", "retryable");
  return { output: ifRefused, reply };
}

function without(document: object, ...names: string[]): Document {
  return Object.fromEntries(Object.entries(document).filter(([name]) => !names.includes(name)));
}
