/** What a cursor and a change share: a lock on the key, and a write that depends on it. */

import { randomUUID } from "node:crypto";

import type { Caller } from "../../../core/caller.js";
import { InvalidRequest, LeaseLost, quoted } from "../../../core/errors.js";
import { LOCK_SET } from "../../../core/holding.js";
import type { Document } from "../../../core/json.js";
import type { Fields } from "../fields.js";
import { keep, letGo } from "../holds.js";
import { ledgerOf } from "../ledger.js";
import type { Match, Matcher } from "../matching.js";
import { keyOfNote, type LockNote } from "../notes.js";
import { type Run, workflowIn } from "../run.js";
import { leaseIn } from "./claim.js";

export type Lock = Pick<LockNote, "workflowId" | "token" | "leaseSeconds">;

interface Shared {
  /** One for the execution, so that a loop is not kept out by its own lock. */
  token: string;
  /** For each key, the version that this execution last saved, and the run of a node that saved it. */
  saved: Record<string, { version: number; by: string } | undefined>;
}

function sharedBy(run: Run): Shared {
  const context = run.context.getContext("flow") as { wfstate?: Shared };
  return (context.wfstate ??= { token: randomUUID(), saved: {} });
}

export function lockFields(run: Run, fields: Fields, label = "Key") {
  if (run.isTool) {
    throw new InvalidRequest("A tool cannot hold a lock. Use Get, and Set with Expected Version.");
  }
  const key = fields.name("key", label);
  return { workflow: workflowIn(fields), key, leaseSeconds: leaseIn(fields) };
}

export async function newLock(run: Run, caller: Caller, leaseSeconds: number): Promise<Lock> {
  const workflowId = await caller.connection.workflow();
  return { workflowId, token: sharedBy(run).token, leaseSeconds };
}

/** The keys that are now this execution's until it ends, each with its lock's count of failures. */
export async function acquire(run: Run, caller: Caller, lock: Lock, keys: string[]) {
  const { token, leaseSeconds } = lock;
  const request = { set: LOCK_SET, ids: keys, token, leaseSeconds, runId: run.runId };
  const answer = await caller.call("once/claim", request);
  const failures = new Map(Object.entries(answer.failures));
  const locked = new Map(answer.claimed.map(String).map((key) => [key, failures.get(key) ?? 0]));
  keep(run, caller, { ...lock, set: LOCK_SET }, locked.keys(), leaseSeconds);
  return locked;
}

export async function release(caller: Caller, lock: Lock, keys: string[]): Promise<void> {
  await caller.call("once/release", { set: LOCK_SET, ids: keys, token: lock.token });
  letGo({ ...lock, set: LOCK_SET }, keys);
}

export function locksOf(matcher: Matcher<LockNote>, fields: Fields): Match<LockNote>[] {
  const matches = matcher.matchesOf(fields);
  const locked = matches.filter(({ note }) => note.version !== undefined);
  if (locked.length > 0 || matches.length === 0) return locked;
  throw new InvalidRequest("This item left by Busy or Unchanged, so there is nothing to save.");
}

export function hasSaved(run: Run, { workflowId, id }: LockNote): boolean {
  return sharedBy(run).saved[`${workflowId} ${id}`] !== undefined;
}

/** Writes the key, unless another run holds its lock or anyone has written it since it was read. */
export async function save(run: Run, note: LockNote, fields: Document): Promise<void> {
  const { workflowId, id: key, token } = note;
  const { saved } = sharedBy(run);
  const earlier = saved[`${workflowId} ${key}`];
  delete ledgerOf(run).saves[keyOfNote(note)];
  if (earlier?.by === run.tries.name || run.rehearsal) return;
  const caller = await run.caller(workflowId);
  // The lock has been let go if this is a retry by hand, or a step run alone in the editor.
  if (!(await acquire(run, caller, note, [key])).has(key)) {
    throw new LeaseLost(`Another run now holds the lock on ${quoted(key)}, so it was not saved.`);
  }
  const answer = await caller.call("state/set", {
    ...fields,
    key,
    keepTtl: true,
    holding: { set: LOCK_SET, id: key, token },
    expectedVersion: Math.max(note.version ?? 0, earlier?.version ?? 0),
    idempotencyKey: run.tries.name,
    runId: run.runId,
  });
  saved[`${workflowId} ${key}`] = { version: Number(answer.version), by: run.tries.name };
}
