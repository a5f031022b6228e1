// Written by `make generate`. Do not edit.
// A copy of clients/typescript/src/core/errors.ts.

/** What a call can throw. docs/reference/python.md draws the tree. */

import type { Problem } from "./generated/types.js";

/** The problem document, as far as there was one. */
export type Details = Partial<Omit<Problem, "code">> & {
  code?: string;
  retryAfter?: number;
  busyUntil?: number | null;
  waitMs?: number;
};

export class WfstateError extends Error {
  // Names are spelled out, since a bundler may rename a class.
  override name = "WfstateError";
  readonly code: string | undefined;
  readonly problem: Details;
  /** For a `once` call: send it again with this token, and no id is lost. */
  token: string | undefined;
  /** For a commit: the position, from 0, of the step that failed. */
  readonly step: number | undefined;
  readonly retryable: boolean;

  constructor(detail: string, problem: Details = {}) {
    super(detail);
    this.code = problem.code;
    this.problem = problem;
    this.token = problem.token;
    this.step = problem.step;
    this.retryable = problem.retryable === true;
    // Printing an error shows its members, and these two may hold a token or a value.
    Object.defineProperties(this, { problem: { enumerable: false }, token: { enumerable: false } });
  }
}

/** The URL, the token or the workflow is missing or malformed. */
export class ConfigurationError extends WfstateError {
  override name = "ConfigurationError";
}

/** The request changed nothing, and sending it again as it is will not help. */
export class Refused extends WfstateError {
  override name = "Refused";
}

export class InvalidRequest extends Refused {
  override name = "InvalidRequest";
  override readonly code = "invalid_request";
}

export class UnresolvedReference extends Refused {
  override name = "UnresolvedReference";
  override readonly code = "unresolved_reference";
}

export class Unauthorized extends Refused {
  override name = "Unauthorized";
  override readonly code = "unauthorized";
}

export class Forbidden extends Refused {
  override name = "Forbidden";
  override readonly code = "forbidden";
}

export class NotFound extends Refused {
  override name = "NotFound";
  override readonly code = "not_found";
}

export class VersionConflict extends Refused {
  override name = "VersionConflict";
  override readonly code = "version_conflict";
}

export class WrongType extends Refused {
  override name = "WrongType";
  override readonly code = "wrong_type";
}

export class OutOfRange extends Refused {
  override name = "OutOfRange";
  override readonly code = "out_of_range";
}

export class ConditionFailed extends Refused {
  override name = "ConditionFailed";
  override readonly code = "condition_failed";
}

export class UnsupportedImage extends Refused {
  override name = "UnsupportedImage";
  override readonly code = "unsupported_image";
}

export class LimitExceeded extends Refused {
  override name = "LimitExceeded";
  override readonly code = "limit_exceeded";
}

export class IdempotencyMismatch extends Refused {
  override name = "IdempotencyMismatch";
  override readonly code = "idempotency_mismatch";
}

/** The service was unreachable, throttled or failing, and nothing was written. */
export class Unavailable extends WfstateError {
  override name = "Unavailable";
  override readonly code = "unavailable";
}

/** The request may have been carried out, wholly or in part. */
export class OutcomeUnknown extends WfstateError {
  override name = "OutcomeUnknown";
  override readonly code: string = this.problem.code ?? "outcome_unknown";
}

/** A bug in the service, which may have struck after the write. */
export class Internal extends OutcomeUnknown {
  override name = "Internal";
}

/** An earlier copy of the request was carried out, and a purge has erased its result. */
export class ResultErased extends OutcomeUnknown {
  override name = "ResultErased";
}

/** Another run may now be working on `ids`. */
export class LeaseLost extends WfstateError {
  override name = "LeaseLost";
  override readonly code = "lease_lost";
  ids: (string | number | bigint)[] = [];
}

/** A `claiming` function has ended, and `ids` are neither done nor parked. */
export class IdsBusy extends WfstateError {
  override name = "IdsBusy";
  ids: (string | number | bigint)[] = [];
}

/** A reading lacks most of a set's ids, so `changes` took the source to be down. */
export class TooManyRemovals extends WfstateError {
  override name = "TooManyRemovals";
  ids: string[] = [];
}

/** The id is done, and `run` has no result to give for it. */
export class ResultNotKept extends WfstateError {
  override name = "ResultNotKept";
}

/** Another run holds the lock, so the function was not called. */
export class LockBusy extends WfstateError {
  override name = "LockBusy";
}

/** The wait for a throttle's permits would have been too long, so none was reserved. */
export class Throttled extends WfstateError {
  override name = "Throttled";
}

const BY_CODE: Record<Problem["code"], typeof WfstateError> = {
  invalid_request: InvalidRequest,
  unresolved_reference: UnresolvedReference,
  unauthorized: Unauthorized,
  forbidden: Forbidden,
  not_found: NotFound,
  version_conflict: VersionConflict,
  wrong_type: WrongType,
  out_of_range: OutOfRange,
  condition_failed: ConditionFailed,
  lease_lost: LeaseLost,
  unsupported_image: UnsupportedImage,
  limit_exceeded: LimitExceeded,
  idempotency_mismatch: IdempotencyMismatch,
  result_erased: ResultErased,
  internal: Internal,
  unavailable: Unavailable,
  outcome_unknown: OutcomeUnknown,
};

/** A code from a newer service falls to the branch of the tree that its status belongs to. */
export function errorFor(problem: Problem): WfstateError {
  const branch = problem.status < 500 ? Refused : OutcomeUnknown;
  const kind = Object.keys(BY_CODE).includes(problem.code) ? BY_CODE[problem.code] : branch;
  return new kind(problem.detail, problem);
}

/** A call's answer or its failure. Anything but a WfstateError is a bug, and is still thrown. */
export function outcomeOf<T>(call: Promise<T>): Promise<T | WfstateError> {
  return call.catch((error: unknown) => {
    if (error instanceof WfstateError) return error;
    throw error;
  });
}

/** A caller's text for use in a message: escaped, and cut short so that it cannot flood it. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
