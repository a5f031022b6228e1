/** Whether the workflow's shape lets Claim take its items for an up-to-date reading of a source. */

import type { INode } from "n8n-workflow";

import { InvalidRequest, quoted } from "../../../core/errors.js";
import { lockOnSet } from "../../../core/readings.js";
import { handsOnToken } from "../checks.js";
import type { Execution } from "../execution.js";
import { does, isStock, onErrorOf, operationOf, stock } from "../kinds.js";
import { MISSING_OUTPUT } from "../outputs.js";
import type { Shape } from "../shape.js";

/** These read nothing, and give an item whenever they get one. */
const PASSERS = stock(
  ...["aggregate", "dateTime", "limit", "merge", "noOp", "renameKeys", "set", "sort"],
  ...["splitInBatches", "wait"],
);
/** These read nothing either, but may give no item. */
const SIFTERS = stock("filter", "if", "removeDuplicates", "splitOut", "summarize", "switch");
const BARE_TRIGGERS = stock("cron", "interval", "manualTrigger", "scheduleTrigger");
const CODE = stock("code", "function");

export function lockFirst(fault: string, set: string): InvalidRequest {
  return new InvalidRequest(
    `${fault} Put a Lock with the Name ${quoted(lockOnSet(set))} before the node that reads the ` +
      "source, so that an old reading cannot undo a newer one.",
  );
}

/**
 * The nodes that read the source, and those that take its rows from there to Claim. What is wrong
 * with them is thrown all at once, so that one test in the editor shows every mend.
 */
export function checkedCarriers(
  execution: Execution,
  lock: INode,
  set: string,
  isWhole: boolean,
): INode[] {
  const { shape } = execution;
  const { self } = shape;
  const isEnd = (node: INode) => node === lock || node === self;
  const leadingHere = shape.before(self, isEnd).filter((node) => !isEnd(node));
  const afterLock = shape.after(lock, isEnd);
  const between = leadingHere.filter((node) => afterLock.includes(node));
  const bypass = leadingHere.some((node) => shape.into(node).length === 0);
  const fromBusy = shape
    .outOf(lock)
    .some(({ output, to }) => output > 0 && [self, ...between].includes(to));
  if (bypass || fromBusy) {
    const fault = `Items can reach ${quoted(self.name)} without leaving ${quoted(lock.name)} by Locked.`;
    throw lockFirst(fault, set);
  }
  const readers = between.filter(mayRead);
  const inLoop = shape.after(lock);
  const earlier = shape.before(lock).filter((node) => !inLoop.includes(node) && mayRead(node));
  const carried = new Set(readers.flatMap((node) => [node, ...shape.after(node, isEnd)]));
  const carriers = between.filter((node) => carried.has(node));
  // Code can read a source, but most likely reshapes what a node before it has read.
  const rowsCameThrough =
    readers.every(({ type }) => CODE.includes(type)) ||
    between.some((node) => isStock(node, "splitOut") && !carried.has(node));
  const stale = earlier.find((node) => rowsCameThrough || takesValueFrom(self, node));
  if (stale) throw lockFirst(`${quoted(stale.name)} comes before ${quoted(lock.name)}.`, set);
  if (readers.length === 0) throw lockFirst(`Nothing is read after ${quoted(lock.name)}.`, set);
  const mends = [
    ...carriers.flatMap((node) => mendsForNoRows(shape, node, [self, ...carriers])),
    ...(isWhole ? mendsForSomeRows(shape, lock, between) : []),
  ];
  const confirms = (output: number) =>
    shape.onwardFrom(shape.next(self, output), isEnd).some((node) => does(node, "once/confirm"));
  const isBeingBuilt = execution.isPartial && !confirms(0);
  if (
    handsOnToken(self)
      ? execution.leadsNowhere(MISSING_OUTPUT)
      : !confirms(MISSING_OUTPUT) && !isBeingBuilt
  ) {
    mends.push(
      `Wire the Missing output of ${quoted(self.name)} on to Confirm. It has the ` +
        (isWhole
          ? "removed rows."
          : "changes left unfinished whose rows the source no longer shows."),
    );
  }
  if (mends.length > 0) throw new InvalidRequest(mends.join(" "));
  return carriers;
}

function takesValueFrom(claim: INode, { name }: INode): boolean {
  return [`'${name}'`, `"${name}"`].some((each) =>
    String(claim.parameters.value).includes(`$(${each})`),
  );
}

function mayRead(node: INode): boolean {
  const isPlain = [PASSERS, SIFTERS, BARE_TRIGGERS].some((types) => types.includes(node.type));
  return !isPlain && !operationOf(node);
}

/** n8n runs no node that gets no items, so an empty reading has to come as one empty item. */
function mendsForNoRows(shape: Shape, node: INode, onTheWay: INode[]): string[] {
  if (PASSERS.includes(node.type) || operationOf(node) || node.disabled) return [];
  const outputs = shape
    .outOf(node)
    .flatMap(({ output, to }) => (onTheWay.includes(to) ? [output] : []));
  const reason = `so that ${quoted(shape.self.name)} runs when there are no rows.`;
  if (!outputs.includes(0)) {
    return [`Replace ${quoted(node.name)} with a Filter that has Always Output Data, ${reason}`];
  }
  if (node.alwaysOutputData) return [];
  return [`Turn on Always Output Data in the settings of ${quoted(node.name)}, ${reason}`];
}

/** A row that a part of the reading lacks would be reported as removed. */
function mendsForSomeRows(shape: Shape, lock: INode, between: INode[]): string[] {
  const { self } = shape;
  const gather = `Gather all the rows before ${quoted(self.name)}, or set Removed Rows to Ignore.`;
  const mends = [self, ...between].flatMap((node) => {
    const name = quoted(node.name);
    if (operationOf(node) === "cursor/read") {
      return `${name} reads only some rows. Delete it, or set Removed Rows to Ignore.`;
    }
    if (node.executeOnce && (node === self || !mayRead(node))) {
      return `Turn off Execute Once in the settings of ${name}, since it drops rows.`;
    }
    if (onErrorOf(node) !== "stopWorkflow" && node !== self) {
      return `Set On Error to Stop Workflow in ${name}, or a row that fails would count as removed.`;
    }
    const inputs = shape.into(node).map(({ input }) => input);
    if (new Set(inputs).size < inputs.length && !isInLoop(shape, node, lock)) {
      return `${name} runs once for each wire into it. Join them with Merge.`;
    }
    return [];
  });
  if (isInLoop(shape, self, lock) || between.some((node) => feedsEachTurn(shape, node, lock))) {
    mends.push(`${quoted(self.name)} is in a loop, so it sees a part of the rows. ${gather}`);
  }
  return mends;
}

function isInLoop(shape: Shape, node: INode, lock: INode): boolean {
  return shape.after(node, (each) => each === lock).includes(node);
}

/** As a page that goes both to Claim and back for the next page. A loop's own exit fires once. */
function feedsEachTurn(shape: Shape, node: INode, lock: INode): boolean {
  const leadsTo = (target: INode, from: INode) =>
    from === target || shape.after(from, (each) => each === lock).includes(target);
  const wires = shape.outOf(node).filter(({ to }) => to !== lock);
  return wires.some(
    (back) =>
      leadsTo(node, back.to) &&
      wires.some(
        ({ output, to }) => output === back.output && !leadsTo(node, to) && leadsTo(shape.self, to),
      ),
  );
}
