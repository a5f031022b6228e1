/** Checking the service's URL, the token and the workflow, as people paste them. */

import { ConfigurationError, quoted } from "./errors.js";
import { SCOPE_ID_LENGTH } from "./generated/limits.js";

export function baseUrl(given: string): string {
  if (/^(file|memory):/i.test(given.trim())) {
    throw new ConfigurationError(
      "A file: or memory: URL works only in the Python client and the command line. Start a " +
        "service on the folder with `wfstate serve --data PATH`, and give its URL and token.",
    );
  }
  const url = URL.canParse(given.trim()) ? new URL(given.trim()) : undefined;
  if (
    !url ||
    !/^https?:$/.test(url.protocol) ||
    url.username ||
    url.password ||
    /[?#]/.test(given)
  ) {
    // The URL is not echoed: it may hold a password, or be a token in the wrong place.
    throw new ConfigurationError(
      "The service's URL must be like https://example.com or http://127.0.0.1:8787, " +
        "with no user name, query or fragment.",
    );
  }
  return url.href.replace(/\/+$/, "").replace(/\/v1$/, "");
}

export function bearerToken(given: string): string {
  if (/^[!-~]+$/.test(given.trim())) return given.trim();
  throw new ConfigurationError(
    "The token is blank, or has a space or a character that no token has. " +
      "Give the token alone: it starts with wfs_.",
  );
}

/** It goes into the URL's path, so it is checked here and not left to the service. */
export function workflowId(given: string): string {
  if (/^(?!\.+$)[\w:.-]+$/.test(given) && given.length <= SCOPE_ID_LENGTH) return given;
  throw new ConfigurationError(
    `The workflow is ${quoted(given)}. It must be 1 to ${String(SCOPE_ID_LENGTH)} of ASCII ` +
      "letters, digits and _ - : . and not dots alone.",
  );
}
