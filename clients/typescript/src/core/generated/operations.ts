// Written by `make generate`. Do not edit.

import type * as types from "./types.js";

export interface Operation {
  scope: "workflow" | "owner" | "token";
  writes: boolean;
  /** When a request may be sent again after a failure. */
  resend: "always" | "withIdempotencyKey" | "withToken" | "ifUnwritten" | "never";
  /** The field that a client fills in, so that a resend is known as the same call. */
  needsName: "idempotencyKey" | "token" | null;
}

export const OPERATIONS: Record<OperationName, Operation> = {
  "state/get": {
    scope: "workflow",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "state/set": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "state/delete": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "state/increment": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "state/history": {
    scope: "workflow",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "storage/get": {
    scope: "workflow",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "storage/set": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "storage/has": {
    scope: "workflow",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "storage/append-unique": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "storage/remove-from-list": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "storage/delete": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "storage/host-file": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "storage/upload-file": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "once/claim": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: "token",
  },
  "once/confirm": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "once/release": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "once/mark": {
    scope: "workflow",
    writes: true,
    resend: "withToken",
    needsName: "token",
  },
  "once/forget": {
    scope: "workflow",
    writes: true,
    resend: "ifUnwritten",
    needsName: null,
  },
  "once/add": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "once/fail": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "once/retry": {
    scope: "workflow",
    writes: true,
    resend: "ifUnwritten",
    needsName: null,
  },
  "once/take": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: "token",
  },
  "workflow/commit": {
    scope: "workflow",
    writes: false,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "workflow/throttle": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "workflow/heartbeat": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "workflow/status": {
    scope: "workflow",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "nodes/run": {
    scope: "workflow",
    writes: false,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "workflow/inspect": {
    scope: "workflow",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "workflows/list": {
    scope: "owner",
    writes: false,
    resend: "always",
    needsName: null,
  },
  "workflow/delete": {
    scope: "workflow",
    writes: true,
    resend: "never",
    needsName: null,
  },
  "workflow/import-key": {
    scope: "workflow",
    writes: true,
    resend: "withIdempotencyKey",
    needsName: "idempotencyKey",
  },
  "workflow/import-ids": {
    scope: "workflow",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "tokens/create": {
    scope: "owner",
    writes: true,
    resend: "ifUnwritten",
    needsName: null,
  },
  "tokens/list": {
    scope: "owner",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "tokens/revoke": {
    scope: "owner",
    writes: true,
    resend: "always",
    needsName: null,
  },
  "tokens/current": {
    scope: "token",
    writes: false,
    resend: "always",
    needsName: null,
  },
};

interface Exchanges {
  "state/get": [types.StateGetRequest, types.StateGetResponse];
  "state/set": [types.StateSetRequest, types.StateSetResponse];
  "state/delete": [types.StateDeleteRequest, types.StateDeleteResponse];
  "state/increment": [types.StateIncrementRequest, types.StateIncrementResponse];
  "state/history": [types.StateHistoryRequest, types.StateHistoryResponse];
  "storage/get": [types.StorageGetRequest, types.StorageGetResponse];
  "storage/set": [types.StorageSetRequest, types.StorageSetResponse];
  "storage/has": [types.StorageHasRequest, types.StorageHasResponse];
  "storage/append-unique": [types.StorageAppendUniqueRequest, types.StorageAppendUniqueResponse];
  "storage/remove-from-list": [types.StorageRemoveFromListRequest, types.StorageRemoveFromListResponse];
  "storage/delete": [types.StorageDeleteRequest, types.StorageDeleteResponse];
  "storage/host-file": [types.StorageHostFileRequest, types.StorageHostFileResponse];
  "storage/upload-file": [types.StorageUploadFileRequest, types.StorageUploadFileResponse];
  "once/claim": [types.OnceClaimRequest, types.OnceClaimResponse];
  "once/confirm": [types.OnceConfirmRequest, types.OnceConfirmResponse];
  "once/release": [types.OnceReleaseRequest, types.OnceReleaseResponse];
  "once/mark": [types.OnceMarkRequest, types.OnceMarkResponse];
  "once/forget": [types.OnceForgetRequest, types.OnceForgetResponse];
  "once/add": [types.OnceAddRequest, types.OnceAddResponse];
  "once/fail": [types.OnceFailRequest, types.OnceFailResponse];
  "once/retry": [types.OnceRetryRequest, types.OnceRetryResponse];
  "once/take": [types.OnceTakeRequest, types.OnceTakeResponse];
  "workflow/commit": [types.WorkflowCommitRequest, types.WorkflowCommitResponse];
  "workflow/throttle": [types.WorkflowThrottleRequest, types.WorkflowThrottleResponse];
  "workflow/heartbeat": [types.WorkflowHeartbeatRequest, types.WorkflowHeartbeatResponse];
  "workflow/status": [types.WorkflowStatusRequest, types.WorkflowStatusResponse];
  "nodes/run": [types.NodesRunRequest, types.NodesRunResponse];
  "workflow/inspect": [types.WorkflowInspectRequest, types.WorkflowInspectResponse];
  "workflows/list": [types.WorkflowsListRequest, types.WorkflowsListResponse];
  "workflow/delete": [types.WorkflowDeleteRequest, types.WorkflowDeleteResponse];
  "workflow/import-key": [types.WorkflowImportKeyRequest, types.WorkflowImportKeyResponse];
  "workflow/import-ids": [types.WorkflowImportIdsRequest, types.WorkflowImportIdsResponse];
  "tokens/create": [types.TokensCreateRequest, types.TokensCreateResponse];
  "tokens/list": [types.TokensListRequest, types.TokensListResponse];
  "tokens/revoke": [types.TokensRevokeRequest, types.TokensRevokeResponse];
  "tokens/current": [types.TokensCurrentRequest, types.TokensCurrentResponse];
}

export type OperationName = keyof Exchanges;
export type RequestOf<N extends OperationName> = Exchanges[N][0];
export type ResponseOf<N extends OperationName> = Exchanges[N][1];

export type PagedName =
  | "state/history"
  | "once/forget"
  | "once/retry"
  | "workflow/inspect"
  | "workflows/list"
  | "workflow/delete"
  | "tokens/list";

export type Step =
  | types.StateGetStep
  | types.StateSetStep
  | types.StateDeleteStep
  | types.StateIncrementStep
  | types.StorageGetStep
  | types.StorageSetStep
  | types.StorageHasStep
  | types.StorageAppendUniqueStep
  | types.StorageRemoveFromListStep
  | types.StorageDeleteStep
  | types.OnceClaimStep
  | types.OnceConfirmStep
  | types.OnceReleaseStep
  | types.OnceMarkStep
  | types.OnceForgetStep
  | types.OnceAddStep
  | types.OnceFailStep;
