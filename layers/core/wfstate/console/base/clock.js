// The service's time, since the browser's clock may be wrong, and labels that follow it.

import { h } from "./dom.js";
import { dateAndTime, duration } from "./format.js";

// A Date header holds whole seconds and may be a second old, so it cannot show a smaller error.
const DATE_PRECISION_MS = 2000;

const WORDINGS = {
  left: (ahead) => (ahead > 0 ? duration(ahead) : "expired"),
  since: (ahead) => duration(-ahead),
  ago: (ahead) => (ahead > -60_000 ? "just now" : `${duration(-ahead).split(" ")[0]} ago`),
};

let offset = 0;

export const now = () => Date.now() + offset;

export function setClock(dateHeader, roundTripMs) {
  const error = Date.parse(dateHeader) - now();
  if (Math.abs(error) > DATE_PRECISION_MS + roundTripMs) offset += error;
}

export const timeLeft = (time) =>
  time === null ? h("span", { class: "muted" }, "no expiry") : label(time, "left");

export const timeSince = (time) => label(time, "since");

export const timeAgo = (time) => label(time, "ago");

function label(time, wording) {
  const datetime = new Date(time).toISOString();
  const attributes = { datetime, title: dateAndTime(time), "data-wording": wording };
  return h("time", attributes, WORDINGS[wording](time - now()));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) {
    const text = WORDINGS[time.dataset.wording](Date.parse(time.dateTime) - now());
    if (time.textContent !== text) time.textContent = text;
  }
}, 1000);
