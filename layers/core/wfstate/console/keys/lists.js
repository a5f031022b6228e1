// Comparing and merging lists by their entries. Lists and entries are JSON text.

import { entriesOf, typeOf } from "../base/json.js";

export const isList = (entry) => Boolean(entry) && typeOf(entry.value) === "array";

export const listOf = (entries) => `[${entries.join(",")}]`;

/** The entries of `list` that `other` lacks. One that is there twice counts twice. */
export function missingFrom(other, list) {
  const had = numbered(other);
  return [...numbered(list)].filter(([name]) => !had.has(name)).map(([, entry]) => entry);
}

/** Whether `list` is `base`, with nothing but more entries at its end. */
export function isExtensionOf(base, list) {
  const entries = entriesOf(list);
  return entriesOf(base).every((entry, at) => entry === entries[at]);
}

/** `mine`, and then what `theirs` appended to `base`. An entry that both added is there once. */
export function withAppended(base, mine, theirs) {
  const appended = listOf(entriesOf(theirs).slice(entriesOf(base).length));
  return listOf([...entriesOf(mine), ...missingFrom(listOf(missingFrom(base, mine)), appended)]);
}

/** Each entry under a name that tells it from its equals. */
function numbered(list) {
  const seen = new Map();
  const named = entriesOf(list).map((entry) => {
    seen.set(entry, (seen.get(entry) ?? 0) + 1);
    return [`${seen.get(entry)} ${entry}`, entry];
  });
  return new Map(named);
}
