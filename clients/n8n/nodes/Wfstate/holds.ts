/**
 * Renewing an execution's claims while it runs, and releasing those that it leaves unfinished.
 *
 * Both only help. n8n may be killed, or put the execution aside at a Wait node and never say how
 * it ended, so it is the lease that brings an id back.
 */

import { sleep } from "n8n-workflow";

import type { Caller } from "../../core/caller.js";
import { outcomeOf } from "../../core/errors.js";
import type { Run } from "./run.js";

const LONGEST_RENEWAL_MS = 3_600_000;
const RELEASE_MS = 5000;

export interface Holder {
  workflowId: string;
  set: string;
  token: string;
}

interface Hold {
  /** Dropped when the execution ends, so that a sleeping renewal does not keep its data alive. */
  caller: Caller | undefined;
  ids: Set<string>;
}

/** By holder, and then by lease, since the locks of one execution may each have their own. */
const holds = new Map<string, Map<number, Hold>>();

export function keep(
  run: Run,
  caller: Caller,
  holder: Holder,
  ids: Iterable<string>,
  leaseSeconds: number,
): void {
  // An agent may confirm in a later execution than the one in which it claimed.
  if (run.isTool || run.rehearsal || !run.context.onExecutionFinish) return;
  const byLease = holds.get(keyOf(holder)) ?? new Map<number, Hold>();
  const known = byLease.get(leaseSeconds);
  const hold = known ?? { caller, ids: new Set<string>() };
  hold.caller = caller;
  for (const id of ids) hold.ids.add(id);
  if (hold.ids.size === 0) return;
  holds.set(keyOf(holder), byLease.set(leaseSeconds, hold));
  run.context.onExecutionFinish(() => release(hold, holder));
  if (!known) renew(hold, holder, leaseSeconds).catch(() => forget(hold, holder));
}

export function isKept(holder: Holder, id: string): boolean {
  return holdsOf(holder).some((hold) => hold.ids.has(id));
}

export function letGo(holder: Holder, ids: Iterable<string>): void {
  const own = holdsOf(holder);
  for (const id of ids) for (const hold of own) hold.ids.delete(id);
}

async function renew(hold: Hold, holder: Holder, leaseSeconds: number): Promise<void> {
  const { set, token } = holder;
  const pauseMs = (leaseSeconds * 1000) / 3;
  for (let left = LONGEST_RENEWAL_MS; left > 0; left -= pauseMs) {
    await sleep(Math.min(left, pauseMs));
    if (!hold.caller || hold.ids.size === 0) break;
    const request = { set, token, ids: [...hold.ids], leaseSeconds, renewOnly: true };
    await outcomeOf(within(pauseMs, hold.caller).call("once/claim", request));
  }
  forget(hold, holder);
}

async function release(hold: Hold, holder: Holder): Promise<void> {
  const { caller, ids } = hold;
  hold.caller = undefined;
  forget(hold, holder);
  if (!caller || ids.size === 0) return;
  const request = { set: holder.set, token: holder.token, ids: [...ids] };
  await outcomeOf(briefly(caller).call("once/release", request));
}

function forget(hold: Hold, holder: Holder): void {
  const byLease = holds.get(keyOf(holder));
  for (const [lease, each] of byLease ?? []) if (each === hold) byLease?.delete(lease);
  if (byLease?.size === 0) holds.delete(keyOf(holder));
}

function holdsOf(holder: Holder): Hold[] {
  return [...(holds.get(keyOf(holder))?.values() ?? [])];
}

/** For the end of an execution, which n8n waits for. */
export function briefly(caller: Caller): Caller {
  return within(RELEASE_MS, caller);
}

function within(ms: number, caller: Caller): Caller {
  const giveUpAt = caller.connection.host.now() + ms;
  return caller.paced({ timeoutMs: Math.ceil(ms), giveUpAt, lostReplies: 0 });
}

function keyOf({ workflowId, set, token }: Holder): string {
  return `${workflowId} ${set} ${token}`;
}
