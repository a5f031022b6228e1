// Showing one id: what its status means, who had it last, and what went wrong.

import { timeAgo, timeLeft } from "../base/clock.js";
import { h } from "../base/dom.js";
import { counted, dateAndTime, duration, shortened } from "../base/format.js";
import { valueBlock } from "../base/values.js";
import { aside, badge, copyable, factList, name } from "../base/widgets.js";

/** From the most in need of a person to the least. `timer` names what `expiresAt` is the end of. */
export const STATUSES = {
  parked: {
    tone: "danger",
    meaning: "It failed too often, and no run gets it until it is retried.",
  },
  failed: { tone: "danger", timer: "delay", meaning: "It is free again once its delay ends." },
  lapsed: { tone: "warning", meaning: "Its lease ended with no word from its run. It is free." },
  released: {
    tone: "warning",
    meaning: "It was given back or retried, or a late run may have undone its work. It is free.",
  },
  claimed: { tone: "accent", timer: "lease", meaning: "A run holds it, and may be acting on it." },
  waiting: { meaning: "It was added, and a run can take it once any delay has ended." },
  done: {
    timer: "kept",
    meaning: "It was handled, and no run gets it again unless its value changes or it is gone.",
  },
};

const CONTENTS = {
  payload: "Payload",
  value: "Value",
  pendingValue: "Pending value",
  result: "Result",
};
const [START_SHOWN, END_SHOWN] = [60, 40];

const isLong = (id) => [...id].length > START_SHOWN + END_SHOWN;

/** Long ids, such as URLs, often differ only at the end, so it is the middle that is left out. */
export const idName = ({ id }) =>
  name(isLong(id) ? shortened(id, START_SHOWN) + [...id].slice(-END_SHOWN).join("") : id);

export const canRetry = ({ status }) => status === "failed" || status === "parked";

export const statusBadge = ({ status }) => badge(status, STATUSES[status].tone);

export function timer({ status, expiresAt, notBefore }) {
  // An item's own delay holds it back whatever its status, but a run that holds it keeps it.
  if (notBefore && ["waiting", "lapsed", "released", "failed"].includes(status)) {
    return ["delay: ", timeLeft(Math.max(notBefore, expiresAt))];
  }
  const { timer: label } = STATUSES[status];
  return label && [expiresAt !== null && `${label}: `, timeLeft(expiresAt)];
}

export const tries = ({ attempts, failures }) =>
  counted(attempts, "attempt") + (failures ? `, ${counted(failures, "failure")}` : "");

/** Each label with its JSON text. Null is a value or a result like any other, but no payload. */
export const contentsOf = (entry) =>
  Object.entries(CONTENTS)
    .filter(([member]) => member in entry && !(member === "payload" && entry.payload === "null"))
    .map(([member, label]) => [label, entry[member]]);

export function idDetails(entry) {
  const { status, updatedAt, slidingSeconds, notBefore } = entry;
  const slides = slidingSeconds && aside(`slides by ${duration(slidingSeconds * 1000)}`);
  const titled = (label, block) => h("div", { class: "field" }, h("h3", {}, label), block);
  return [
    factList({
      Set: name(entry.set),
      Status: [statusBadge(entry), " ", STATUSES[status].meaning],
      "Time left": timer(entry) && [timer(entry), slides],
      "Delayed until": notBefore && dateAndTime(notBefore),
      Replaced: entry.replaced && "Its run has an earlier payload. This one waits for the next.",
      Gone: entry.pendingRemoval && "Its source no longer has it. Confirming it forgets it.",
      Changed: [timeAgo(updatedAt), aside(dateAndTime(updatedAt))],
      Run: entry.runId && name(entry.runId),
      Holder: entry.holder && name(entry.holder),
      Tries: tries(entry),
      Error: entry.error && entry.error.split("\n").map((line) => h("div", {}, name(line))),
    }),
    contentsOf(entry).map(([label, json]) => titled(label, valueBlock(json, label))),
    isLong(entry.id) && titled("Whole id", copyable(entry.id, "Whole id")),
  ];
}
