// Reading a workflow's sets and ids. A `filter` holds fields of workflow/inspect.

import { LOCK_SET } from "../base/routes.js";

/** Locks have a tab of their own, so a listing of every set leaves them out. */
export async function readIds(api, filter, cursor) {
  const page = await api.read("workflow/inspect", { space: "once", ...filter, cursor });
  return { ...page, entries: page.entries.filter(({ set }) => filter.set || set !== LOCK_SET) };
}

export async function setsIn(api) {
  const fields = { space: "once", firstOfEachSet: true };
  const firsts = await api.readAll("workflow/inspect", "entries", fields);
  return [...new Set(firsts.map((first) => first.set))].sort();
}

/** The id as it is now, or null. */
export async function lookUpId(api, { set, id }) {
  const { entries } = await readIds(api, { set, ids: [id] });
  return entries[0] ?? null;
}
