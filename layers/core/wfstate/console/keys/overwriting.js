// What a draft would replace, and the question that follows if a run got there first.

import { conflictArea } from "../base/conflict.js";
import { fill, h } from "../base/dom.js";
import { differences } from "./differences.js";
import { conflictTitle, valueAndFacts } from "./key-details.js";
import { ANYTHING } from "./key-space.js";

const OVERWRITE = {
  shown: "Replace this value with my draft",
  any: "Replace whatever it holds by then, since runs keep writing it",
};

export class Overwriting {
  #area = conflictArea();
  // It changes with each key that is typed, which a screen reader should not read out.
  #changes = h("div", { "aria-live": "off" });
  #readDraft;
  #shown;
  #space;
  element = this.#area.element;

  /** `readDraft()` gives the draft as JSON, or throws while it is not valid. */
  constructor(space, entry, readDraft) {
    this.#space = space;
    this.#shown = entry;
    this.#readDraft = readDraft;
  }

  /** What a save may replace: the last entry that the user was shown, unless they chose any. */
  get expected() {
    return this.#area.choice() === "any" ? ANYTHING : this.#shown;
  }

  get shown() {
    return this.#shown;
  }

  /** The stored value, and how the draft differs from it. */
  comparison() {
    this.followDraft();
    return [valueAndFacts(this.#space, this.#shown, "Value now"), this.#changes];
  }

  followDraft() {
    if (!this.#shown) return;
    try {
      const found = differences(this.#shown.value, this.#readDraft());
      fill(this.#changes, "What your draft changes:", found);
    } catch {
      fill(this.#changes, "Your draft is not a valid value yet.");
    }
  }

  ask(dialog, current, attempt) {
    const title = conflictTitle(this.#shown, current);
    const outcome = attempt.isInDoubt
      ? "This draft was not saved, but your earlier one may have been."
      : "Nothing was saved, and your draft is kept below.";
    this.#shown = current;
    this.#area.ask(dialog, {
      title,
      details: [
        h("p", {}, outcome, current && " The key now holds:"),
        current && this.comparison(),
      ],
      choices: current ? OVERWRITE : { shown: "Create it again, with my draft" },
      action: current ? "Overwrite" : "Create",
    });
  }

  withdraw(dialog, action) {
    this.#shown = null;
    this.#area.withdraw(dialog, action);
  }
}
