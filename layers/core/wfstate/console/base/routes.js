// Where the user is, kept in the URL's fragment so that links and the Back button work.

export const TABS = ["state", "storage", "once", "locks", "heartbeats"];
// No set can have this name.
export const EVERY_SET = "*";
export const LOCK_SET = "wfstate:locks";
export const WORKFLOWS_LINK = "#/";
export const TOKENS_LINK = "#/tokens";
export const WORKFLOW_ID_RULE =
  "A workflow id is 1 to 128 ASCII letters, digits and _ - . : and is not dots alone.";

export const isWorkflowId = (text) => /^(?!\.+$)[\w.:-]{1,128}$/.test(text);

/** `set` and `status` choose among the ids of the tab `once`. */
export const workflowLink = (workflow, tab = TABS[0], set = undefined, status = undefined) =>
  `#/${new URLSearchParams({ workflow, tab, ...(set && { set }), ...(status && { status }) })}`;

export function currentRoute() {
  const parts = new URLSearchParams(location.hash.slice(2));
  const tokens = location.hash === TOKENS_LINK;
  const [workflow, set, status] = ["workflow", "set", "status"].map((part) => parts.get(part));
  const named = set === LOCK_SET ? "locks" : parts.get("tab");
  const tab = TABS.includes(named) ? named : TABS[0];
  return { tokens, workflow, tab, set, status };
}
