// Reading a workflow's sets and ids. A `filter` holds fields of workflow/inspect.

export const readIds = (api, filter, cursor) =>
  api.read("workflow/inspect", { space: "once", ...filter, cursor });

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
