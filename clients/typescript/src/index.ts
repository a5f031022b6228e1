export type { Change, ChangesOptions } from "./changes.js";
export type { Batch, Claim, Item } from "./claim.js";
export { Client, type ClientOptions } from "./client.js";
export type { Clock } from "./clock.js";
export type { Duration } from "./core/durations.js";
export {
  ConditionFailed,
  ConfigurationError,
  Forbidden,
  IdempotencyMismatch,
  IdsBusy,
  Internal,
  InvalidRequest,
  LeaseLost,
  LimitExceeded,
  LockBusy,
  NotFound,
  OutcomeUnknown,
  OutOfRange,
  Refused,
  ResultNotKept,
  TooManyRemovals,
  ResultErased,
  Throttled,
  Unauthorized,
  Unavailable,
  UnresolvedReference,
  UnsupportedImage,
  VersionConflict,
  WfstateError,
  WrongType,
} from "./core/errors.js";
export type { Holding } from "./core/holding.js";
export type { OperationName, RequestOf, ResponseOf, Step } from "./core/generated/operations.js";
export type * from "./core/generated/types.js";
export type { Id, IdWith } from "./core/ids.js";
export { readJson, writeJson } from "./core/json.js";
export { Decimal, type Json, type Numeric } from "./core/numbers.js";
export type { Terms } from "./terms.js";
export type { Cursor, CursorOptions, Lock } from "./lock.js";
export type { LockOptions } from "./locking.js";
export type { Memory } from "./memory.js";
export type { WorkerOptions } from "./workers.js";
export type { Committed } from "./requests.js";
