/** Choosing the highest of a batch's values, among those that the service's `ifGreater` compares. */

import { refusal } from "../../core/json.js";

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)$/;
const HEXADECIMAL = /^0X[\dA-F]+$/;
const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");
const ZONES: Partial<Record<string, string>> = {
  ...{ Z: "+00", UT: "+00", UTC: "+00", GMT: "+00" },
  ...{ EDT: "-04", EST: "-05", CDT: "-05", CST: "-06" },
  ...{ MDT: "-06", MST: "-07", PDT: "-07", PST: "-08" },
};
const DATE = /^(?!0000)(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/;
const TIME = /^((?:[01]\d|2[0-3]):\d\d)(?::([0-5]\d|60)(?:\.(\d+))?)?(?: ?(.+))?$/;
const OFFSET = /^([+-]\d\d)(?::?(\d\d))?$/;
const RFC_2822 =
  /^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN), *)?(\d\d?) +([A-Z]{3}) +(\d{4}|\d\d) +([^(]+)(?:\([^()]*\))?$/;

/** An exact amount: `digits` with `places` of them after the point. */
export interface Rank {
  kind: "number" | "date" | "time" | "time with no zone";
  digits: bigint;
  places: number;
}

export function rankOf(value: unknown): Rank {
  const rank = ranked(value);
  if (rank) return rank;
  throw refusal(
    "Value",
    "is not a number, a date such as 2027-01-15, or a time such as 2027-01-15T08:00:00Z, " +
      "so none is the highest. For a page token, set Keep to Last Value.",
  );
}

export function isHigher(one: Rank, other: Rank): boolean {
  if (one.kind !== other.kind) {
    throw refusal("Value", `is a ${one.kind} for one item and a ${other.kind} for another.`);
  }
  return one.digits * 10n ** BigInt(other.places) > other.digits * 10n ** BigInt(one.places);
}

/** -1, 0 or 1 as `one` is lower, the same or higher. Nothing if they cannot be compared. */
export function compared(one: unknown, other: unknown): number | undefined {
  if (String(one) === String(other)) return 0;
  const [first, second] = [one, other].map(ranked);
  if (!first || first.kind !== second?.kind) return undefined;
  return Number(isHigher(first, second)) - Number(isHigher(second, first));
}

function ranked(given: unknown): Rank | undefined {
  const value = typeof given === "number" ? plain(given) : given;
  if (typeof value !== "string") return undefined;
  const text = value.trim().toUpperCase();
  const [isDecimal, sign, whole, places = ""] = DECIMAL.exec(text) ?? [];
  if (isDecimal) {
    return { kind: "number", digits: BigInt(`${sign}0${whole}${places}`), places: places.length };
  }
  if (HEXADECIMAL.test(text)) return { kind: "number", digits: BigInt(text), places: 0 };
  const [, day = "", time] = DATE.exec(inIsoOrder(text)) ?? [];
  // JavaScript reads the 30th of February as a day in March.
  if (new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
  if (time) return rankOfTime(day, time);
  return { kind: "date", digits: BigInt(Date.parse(day)), places: 0 };
}

function rankOfTime(day: string, time: string): Rank | undefined {
  const [, minute, second = "0", fraction = "", zone = ""] = TIME.exec(time) ?? [];
  const [, hours, minutes = "00"] = OFFSET.exec(ZONES[zone || "Z"] ?? zone) ?? [];
  const start = minute && hours ? Date.parse(`${day}T${minute}${hours}:${minutes}`) : NaN;
  if (Number.isNaN(start)) return undefined;
  // Each minute has room for a leap second, so that one stays before the next minute.
  const seconds = BigInt((start / 60_000) * 61 + Number(second));
  const digits = seconds * 10n ** BigInt(fraction.length) + BigInt(fraction);
  return { kind: zone ? "time" : "time with no zone", digits, places: fraction.length };
}

/** `FRI, 15 JAN 2027 08:00 GMT` becomes `2027-01-15 08:00 GMT`. Other text stays as it is. */
function inIsoOrder(text: string): string {
  const [isRfc2822, day = "", monthName = "", year = "", time = ""] = RFC_2822.exec(text) ?? [];
  if (!isRfc2822) return text;
  const century = year.length === 4 ? "" : year < "50" ? "20" : "19";
  const month = String(MONTHS.indexOf(monthName) + 1).padStart(2, "0");
  return `${century}${year}-${month}-${day.padStart(2, "0")} ${time.trimEnd()}`;
}

/** With no exponent. */
function plain(number: number): string {
  return String(number).includes("e") ? number.toFixed(100) : String(number);
}
