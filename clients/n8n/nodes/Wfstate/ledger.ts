/** What the nodes of an execution leave for its end. n8n keeps it through a Wait and a retry. */

import type { IdWith } from "../../core/ids.js";
import type { Document } from "../../core/json.js";
import type { Match } from "./matching.js";
import type { ClaimNote, LockNote, Note } from "./notes.js";
import type { Run } from "./run.js";

/** A write that waits for the other parts. If none of them comes to its node, the end makes it. */
export interface Due<N extends Note> extends Match<N> {
  node: string;
  request: Document;
}

/** Each record is by the key of a note. */
interface Ledger {
  /** The operation that finished with the claim. */
  settled: Record<string, string | undefined>;
  confirms: Record<string, Due<ClaimNote> & { kept: IdWith<string> | undefined }>;
  saves: Record<string, Due<LockNote> & { refusal?: string }>;
  /** The first failure that waits to be told until nothing else is left to run. */
  untold?: string;
}

export function ledgerOf(run: Run): Ledger {
  const context = run.context.getContext("flow") as { wfstateLedger?: Ledger };
  return (context.wfstateLedger ??= { settled: {}, confirms: {}, saves: {} });
}
