// The history of a number or a time, up to now. A stall is a long level line, and a jump is a cliff.

import { now } from "../base/clock.js";
import { h, svg } from "../base/dom.js";
import { dateAndTime } from "../base/format.js";
import { name } from "../base/widgets.js";
import { scaled } from "./decimals.js";
import { heightOf } from "./incidents.js";

// Both axes run from 0 to this, and the picture is stretched to fit.
const EXTENT = 1000;
// More would run together, and only thicken the line.
const MOST_DOTS = 120;

/** `versions` are newest first. Gives nothing unless two or more have a height. */
export function chart(versions, incidents, jumpTo) {
  const points = versions.filter((each) => heightOf(each.value) !== null).reverse();
  if (points.length < 2) return null;
  const { integers } = scaled(points.map((point) => heightOf(point.value)));
  const low = integers.reduce((one, other) => (one < other ? one : other));
  const high = integers.reduce((one, other) => (one > other ? one : other));
  const [lowest, highest] = [low, high].map((each) => points[integers.indexOf(each)].value);

  const [start, last] = [points[0].updatedAt, points.at(-1)];
  const end = Math.max(last.deletedAt ?? now(), last.updatedAt + 1);
  const xOf = (time) => Math.round(Math.min(1, Math.max(0, time - start) / (end - start)) * EXTENT);
  const xs = points.map((point) => xOf(point.updatedAt));
  // In integers, since a double cannot tell two neighbouring 25-digit numbers apart.
  const ys = integers.map((each) =>
    high === low ? EXTENT / 2 : Number(((high - each) * BigInt(EXTENT)) / (high - low)),
  );
  const steps = `M0 ${ys[0]}${xs.map((x, at) => `H${x}V${ys[at]}`).join("")}H${EXTENT}`;
  const dots = xs.map((x, at) => `M${x} ${ys[at]}h0`).join("");
  const mark = ({ kind, label, version, from, to }) => {
    const shape = `M${xOf(from)} 0H${xOf(to)}V${EXTENT}H${xOf(from)}Z`;
    const attributes = { d: shape, class: kind, onclick: () => jumpTo(version) };
    return svg("path", attributes, svg("title", {}, `${label} at version ${version}`));
  };

  const picture = {
    viewBox: `0 0 ${EXTENT} ${EXTENT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${points.length} values over time, between ${lowest} and ${highest}`,
  };
  return h(
    "figure",
    { class: "chart" },
    h("small", {}, "highest ", name(highest)),
    svg(
      "svg",
      picture,
      incidents.map(mark),
      svg("path", { d: steps, class: "line" }),
      points.length <= MOST_DOTS && svg("path", { d: dots, class: "line dots" }),
    ),
    h("small", {}, "lowest ", name(lowest)),
    h("figcaption", {}, h("span", {}, dateAndTime(start)), last.deletedAt ? "deleted" : "now"),
  );
}
