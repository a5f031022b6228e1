// The table of a space's keys, with its search, its order and its ticks.

import { timeLeft } from "../base/clock.js";
import { fill, h } from "../base/dom.js";
import { counted, figure } from "../base/format.js";
import { preview } from "../base/values.js";
import {
  button,
  firstWrite,
  name,
  options,
  placeholder,
  row,
  searchBox,
  table,
  tickBox,
} from "../base/widgets.js";
import { isNear } from "./gauges.js";
import { writer } from "./key-details.js";

const COLUMNS = {
  key: "Key",
  value: "Value",
  type: "Type",
  size: "Bytes",
  version: "Version",
  left: "Time left",
  writer: "Last writer",
  actions: "Actions",
};
// The service lists keys by name, and that order settles ties.
const ORDERS = {
  "By name": () => 0,
  "Oldest write first": (entry) => entry.updatedAt,
  "Newest write first": (entry) => -entry.updatedAt,
  "Largest first": (entry) => -entry.sizeBytes,
  "Expiring first": (entry) => entry.expiresAt ?? Number.MAX_SAFE_INTEGER,
};
const EXAMPLES = {
  state: { key: "cursor", value: 21000000 },
  storage: { key: "last-price", value: 3120.55 },
};

export function keyList(visit, space, { buttonsFor, deleteSome }) {
  const { readOnly } = visit.session;
  const columns = readOnly ? COLUMNS : { tick: "Select", ...COLUMNS };
  let entries = null;
  let found = [];
  // Ticks outlast a search. The question before a delete names every key, in view or not.
  let ticked = new Set();

  const search = visit.remember("search", searchBox("Search keys and values", draw));
  const order = h("select", { "aria-label": "Order", oninput: draw }, options(Object.keys(ORDERS)));
  const all = tickBox("Select all", { onchange: tickAll });
  const chosen = () => entries.filter((entry) => ticked.has(entry.key));
  const remove = button("", () => deleteSome(chosen()), { class: "danger" });
  const tally = h("span", { class: "muted", "aria-live": "polite" });
  const unseen = h("small", { "aria-live": "polite" });
  const bar = h("div", { class: "list-bar" }, !readOnly && [all, remove, unseen], tally);
  const list = h("div");

  function draw() {
    if (!entries) return;
    const [sought, rank] = [search.value.trim().toLowerCase(), ORDERS[order.value]];
    found = entries.filter((entry) => mentions(entry, sought));
    found.sort((one, other) => rank(one) - rank(other));
    ticked = new Set(chosen().map((entry) => entry.key));
    fill(tally, sought && `${figure(found.length)} of `, counted(entries.length, "key"));
    fill(list, found.length ? table(`${space.name} keys`, columns, found.map(keyRow)) : nothing());
    bar.hidden = !entries.length;
    countTicks();
  }

  function nothing() {
    if (entries.length) return placeholder("No key or value matches.");
    const url = visit.api.urlOf(`${space.name}/set`);
    return firstWrite(`No ${space.name} keys`, url, EXAMPLES[space.name]);
  }

  function tickAll() {
    for (const { key } of found) setTick(key, all.control.checked);
    draw();
  }

  function setTick(key, isTicked) {
    if (isTicked) ticked.add(key);
    else ticked.delete(key);
  }

  function countTicks() {
    const inView = found.filter((entry) => ticked.has(entry.key)).length;
    all.control.checked = inView > 0 && inView === found.length;
    fill(unseen, inView < ticked.size && `The search hides ${figure(ticked.size - inView)}.`);
    if (!ticked.size && document.activeElement === remove) all.control.focus();
    remove.hidden = !ticked.size;
    fill(remove, `Delete ${counted(ticked.size, "key")}`);
  }

  function keyRow(entry) {
    const { key, sizeBytes } = entry;
    const onchange = ({ target }) => {
      setTick(key, target.checked);
      countTicks();
    };
    const tick = { type: "checkbox", "aria-label": `Select ${key}`, checked: ticked.has(key) };
    const isLarge = isNear(sizeBytes, space.limits.valueBytes);
    return row(columns, {
      tick: h("input", { ...tick, onchange }),
      key: name(key),
      value: preview(entry.value),
      type: entry.valueType,
      size: h("span", { class: isLarge && "near" }, figure(sizeBytes)),
      version: entry.version,
      left: timeLeft(entry.expiresAt),
      writer: writer(space, entry.writtenBy, entry.updatedAt, entry.runId),
      actions: buttonsFor(entry),
    });
  }

  return {
    controls: [search, visit.remember("order", order)],
    parts: [bar, list],
    show(listed) {
      entries = listed;
      draw();
    },
  };
}

function mentions({ key, value, valueType }, sought) {
  const texts = [key, value, valueType === "string" ? JSON.parse(value) : ""];
  return texts.some((text) => text.toLowerCase().includes(sought));
}
