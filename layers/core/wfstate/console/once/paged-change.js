// Asking before a change that takes many requests, and counting what it does.

import { confirm } from "../base/dialog.js";
import { fill, h } from "../base/dom.js";
import { counted } from "../base/format.js";

// Past this, the exact number does not change anyone's answer.
const MOST_COUNTED = 10_000;

/**
 * Ask, then call `writePage(attempt)` until the last. A failure stops it, and the button carries
 * on. `countPage(api, cursor)` says beforehand how many ids of a page would be changed.
 */
export async function changeInPages(visit, { body, countPage, verb, writePage, ...content }) {
  const progress = h("p", { class: "tally", role: "status" });
  const counting = new AbortController();
  let [count, isStarted, isFinished, hasUncounted] = [0, false, false, false];
  const ids = () => atLeast(count, hasUncounted);

  async function countAhead() {
    const api = visit.api.until(counting.signal);
    let [total, cursor] = [0, undefined];
    fill(progress, "Counting the ids…");
    try {
      do {
        const page = await countPage(api, cursor);
        [total, cursor] = [total + page.count, page.cursor];
      } while (cursor && total < MOST_COUNTED);
      fill(progress, `This will ${verb} ${atLeast(total, cursor)}.`);
    } catch (error) {
      if (!counting.signal.aborted) fill(progress, `The ids were not counted. ${error.message}`);
    }
  }

  async function act(attempt, dialog) {
    if (!isStarted) fill(progress);
    isStarted = true;
    counting.abort();
    while (!isFinished && dialog.isOpen()) {
      const page = await writePage(attempt).catch((failure) => {
        // What an unanswered page did is never counted, since its resend finds that work done.
        hasUncounted ||= attempt.isInDoubt;
        throw failure;
      });
      [count, isFinished] = [count + page.count, page.isLast];
      fill(progress, `So far: ${ids()}.`);
    }
  }

  if (countPage) countAhead();
  await confirm(visit, { ...content, body: [progress, body], act });
  counting.abort();
  return isStarted && { count, ids: ids(), isFinished, isExact: isFinished && !hasUncounted };
}

const atLeast = (count, mayBeMore) => `${mayBeMore ? "at least " : ""}${counted(count, "id")}`;
