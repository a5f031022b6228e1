/** The outputs of each operation that has more than one. The first lets the workflow act. */

const OUTPUTS: Record<string, readonly string[]> = {
  "once/claim": ["New", "Busy", "Done"],
  "once/mark": ["New", "Seen"],
  "once/take": ["Taken", "None"],
  "cursor/read": ["Locked", "Busy"],
  "cursor/save": ["Saved", "Held Back"],
  "change/check": ["Changed", "Busy", "Unchanged"],
  "lock/take": ["Locked", "Busy"],
  "workflow/throttle": ["Allowed", "Refused"],
  "state/increment": ["Counted", "Refused"],
  "workflow/commit": ["Committed", "Refused"],
};

export const ONLY_OUTPUT = "OK";

/** Claim has one more output when it watches a value. */
const WATCHING = [...(OUTPUTS["once/claim"] ?? []), "Missing"];
export const MISSING_OUTPUT = WATCHING.length - 1;

export function outputsOf(operation: string, watches = false): readonly string[] {
  return watches ? WATCHING : (OUTPUTS[operation] ?? [ONLY_OUTPUT]);
}

const CHOSEN = `$parameter.operation === "once/claim" && $parameter.watch ? ${JSON.stringify(WATCHING)} : ${JSON.stringify(OUTPUTS)}[$parameter.operation]`;

/** For the editor, which draws the outputs from the chosen operation. */
export const OUTPUTS_EXPRESSION =
  `={{ ((${CHOSEN}) ?? [""]).map((displayName) => ({ type: "main", displayName })) }}` as const;
