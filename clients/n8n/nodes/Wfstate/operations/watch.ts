/** Claim with Watch a Value: its items are one reading of a source, made under the set's lock. */

import type { INode } from "n8n-workflow";

import type { Caller } from "../../../core/caller.js";
import { InvalidRequest, quoted } from "../../../core/errors.js";
import type { OnceClaimRequest } from "../../../core/generated/types.js";
import type { IdWith } from "../../../core/ids.js";
import { isDocument } from "../../../core/json.js";
import { changeOf, compared, lockOnSet } from "../../../core/readings.js";
import { Execution, type Place, placeKey } from "../execution.js";
import type { Fields } from "../fields.js";
import { operationOf } from "../kinds.js";
import { grouped, type Run, workflowIn } from "../run.js";
import { type Answer, type Claiming, leaseIn, type Wanted } from "./claim.js";
import { fenced, isSlotNote } from "./fence.js";
import { checkedCarriers, lockFirst } from "./reading.js";
import { watchedValue } from "./requests.js";

const REMOVED = { ignore: false, report: true, any: "any" } as const;
const OVERRULE = "run this once with Removed Rows set to Report, However Many";

interface Row extends Wanted {
  said: IdWith<string>;
  /** The reading lacks it, so it has no item of its own. */
  isMissing?: true;
}

export async function watching(run: Run): Promise<Claiming<Row>> {
  if (run.isTool) throw new InvalidRequest("A tool cannot hold the lock that watching needs.");
  const execution = new Execution(run.context);
  const terms = termsIn(run.fields(0));
  const { workflow, set } = terms;
  const removed = REMOVED[run.fields(0).get("removed") as keyof typeof REMOVED];
  const lock = lockBefore(execution, set);
  if (!lock) throw lockFirst(`${quoted(execution.shape.self.name)} watches a value.`, set);
  const carriers = checkedCarriers(execution, lock.node, set, Boolean(removed));
  const caller = await fenced(run, workflow, lock.note.slots);
  await checkLock(caller, set, lock);

  const rows = rowsIn(run, terms, madeUpReader(execution, carriers));
  const reading = new Map(rows.map(({ said }) => [said.id, said.value]));
  // A row that has failed here is still in the source, and must not be taken for a missing one.
  const isFaultless = !run.hasFailures;
  const { unchanged, lacking, doubt } = await compared(
    caller,
    set,
    reading,
    isFaultless && removed,
    OVERRULE,
  );
  if (doubt) throw doubt;
  const missing = isFaultless && isFirstSince(run, lock) ? lacking : [];
  // A loop over several sources goes on only if an item comes back to it.
  const { shape } = execution;
  const isEmpty = rows.length === 0 && isFaultless;
  if (isEmpty && shape.loopsAround(shape.self).length > 0) run.send(0, "Done");
  return {
    // Claim passes on the first item that has an id, and the last one is to count.
    entries: [
      ...rows.toReversed(),
      ...missing.map((said): Row => ({ ...terms, index: 0, id: said.id, said, isMissing: true })),
    ],
    ask(_, request, group) {
      const said = new Map(group.toReversed().map((row) => [row.id, row.said]));
      return claimAll(caller, request, said, unchanged);
    },
    send({ index, said, isMissing }, output, result, answer) {
      if (output !== "New") return isMissing ? undefined : run.send(index, output, result);
      const reply = changeOf(said, answer);
      if (!isMissing) return run.send(index, output, { ...result, reply });
      const row = said.gone ? reply.previous : reply.value;
      const json = { id: said.id, ...(isDocument(row) && row), [run.replyField(index)]: reply };
      // Linked to a row of the reading, it would lend that row's fields to later expressions.
      run.send(index, "Missing", { ...result, json, from: lock.place });
    },
  };
}

function termsIn(fields: Fields) {
  const [workflow, set] = [workflowIn(fields), fields.name("set", "Set")];
  return { workflow, set, leaseSeconds: leaseIn(fields) };
}

function rowsIn(
  run: Run,
  terms: ReturnType<typeof termsIn>,
  isMadeUp: (fields: Fields) => boolean,
): Row[] {
  const rows = run.readEach((fields): Omit<Row, "index">[] => {
    if (isMadeUp(fields)) return [];
    const id = fields.id();
    return [{ ...termsIn(fields), id, said: { id, value: watchedValue(fields) } }];
  });
  if (grouped([terms, ...rows], (each) => [each.workflow, each.set]).length > 1) {
    throw new InvalidRequest(
      "The items are for several sets. Put Lock, the source and Claim inside Loop Over Items, " +
        "and read one set in each turn.",
    );
  }
  return rows.map((row) => ({ ...row, ...terms }));
}

/** Tells an item that stands for no rows: Always Output Data made it, and it may be reshaped since. */
function madeUpReader(execution: Execution, carriers: INode[]): (fields: Fields) => boolean {
  const empties = carriers.flatMap((node) => {
    const [only, other] = execution.latestFrom(node);
    const isEmpty = only && !other && Object.keys(execution.itemAt(only)?.json ?? {}).length === 0;
    return isEmpty ? placeKey(only) : [];
  });
  const comesFromOne = (place: Place): boolean =>
    empties.includes(placeKey(place)) ||
    (carriers.includes(execution.nodeAt(place)) && execution.linkedTo(place).some(comesFromOne));
  return (fields) => {
    const place = empties.length > 0 && execution.placeOfInput(fields.index);
    return Boolean(place && !hasId(fields) && comesFromOne(place));
  };
}

function hasId(fields: Fields): boolean {
  try {
    return Boolean(fields.id());
  } catch {
    return false;
  }
}

type Held = NonNullable<ReturnType<typeof lockBefore>>;

/** The Lock before this node whose latest run took the set's lock. */
function lockBefore(execution: Execution, set: string) {
  for (const node of execution.shape.before(execution.shape.self)) {
    const places = operationOf(node) === "lock/take" ? execution.latestFrom(node) : [];
    for (const place of places) {
      const note = execution.noteAt(place);
      if (note && isSlotNote(note) && note.id === lockOnSet(set)) {
        return { node, place, note, items: places.length };
      }
    }
  }
  return undefined;
}

async function checkLock(caller: Caller, set: string, { node, note, items }: Held): Promise<void> {
  const name = quoted(node.name);
  if (items > 1) {
    throw new InvalidRequest(
      `${name} got ${items} items, so the source seems to have been read before it. Move it ` +
        "before the node that reads. For several readings, use Loop Over Items before it.",
    );
  }
  if (note.count > 1) {
    throw new InvalidRequest(`Set Slots to 1 in ${name}. Only one run may read ${quoted(set)}.`);
  }
  if (note.slots.at(-1)?.workflowId !== (await caller.connection.workflow())) {
    throw new InvalidRequest(`Give ${name} the same Workflow ID as this node.`);
  }
}

/** In a loop, only the first turn looks for unfinished ids, or each turn would try them again. */
function isFirstSince(run: Run, { place }: Held): boolean {
  const kept = run.context.getContext("node") as { firstTurns?: Record<number, string> };
  return ((kept.firstTurns ??= {})[place.run] ??= run.tries.name) === run.tries.name;
}

async function claimAll(
  caller: Caller,
  request: OnceClaimRequest,
  said: Map<string, IdWith<string>>,
  unchanged: Set<string>,
): Promise<Answer> {
  const answers: Answer[] = [];
  let ids = [...said.keys()].filter((id) => !unchanged.has(id));
  // A reply passes over the ids whose earlier values would not fit in it.
  while (ids.length > 0) {
    const entries = ids.map((id) => said.get(id) ?? id);
    const answer = await caller.call("once/claim", { ...request, ids: entries });
    answers.push(answer);
    ids = answer.rest.map(String);
  }
  return {
    claimed: answers.flatMap((each) => each.claimed),
    done: [...unchanged, ...answers.flatMap((each) => each.done)],
    attempts: Object.fromEntries(answers.flatMap((each) => Object.entries(each.attempts))),
    previous: Object.fromEntries(answers.flatMap((each) => Object.entries(each.previous))),
  };
}
