// Written by `make generate`. Do not edit.

export const BATCH_SIZE = 1_000;
export const DEFAULT_LEASE_SECONDS = 300;
export const DEFAULT_TAKE = 100;
export const EPOCH_LIKE_SECONDS = 1_000_000_000;
export const ERROR_LENGTH = 1_024;
export const ID_LENGTH = 4_096;
export const ID_VALUE_BYTES = 8_192;
export const PAYLOAD_BYTES = 32_768;
export const REQUEST_BYTES = 1_048_576;
export const SCOPE_ID_LENGTH = 128;
