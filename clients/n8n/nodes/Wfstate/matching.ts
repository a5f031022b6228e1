/** Which claims or locks an input item stands for. Where that is in doubt, it asks. */

import { InvalidRequest, quoted } from "../../core/errors.js";
import { idText } from "../../core/ids.js";
import { Execution } from "./execution.js";
import type { Fields } from "./fields.js";
import { does } from "./kinds.js";
import type { Origins } from "./lineage.js";
import type { ClaimNote, LockNote, Note } from "./notes.js";
import { CLOSERS, type How, mendForDoubt, Parts } from "./parts.js";
import type { Run } from "./run.js";

export interface Match<N extends Note> {
  note: N;
  how: How;
}

const SOURCES = {
  claim: "a Claim, a Take or a Wfstate Trigger",
  cursor: "Read Cursor",
  change: "Check for Change",
};

export class Matcher<N extends ClaimNote | LockNote> {
  readonly execution: Execution;
  private readonly partsByHow = new Map<How, Parts<N>>();
  private readonly partsByNode = new Map<string, Parts<N>>();
  private readonly matches = new WeakMap<object, Match<N>[]>();
  private readonly indexes = new WeakMap<object, Map<string, N[]>>();

  /** Once the execution is over, the node is no longer `isRunning`. */
  constructor(
    run: Run,
    private readonly kind: keyof typeof CLOSERS,
    private readonly isRunning = true,
  ) {
    if (run.isTool) {
      throw new InvalidRequest(
        "A tool cannot follow an item back. Set Match to By Token, and give it the claim's token.",
      );
    }
    this.execution = new Execution(run.context);
  }

  parts(how: How): Parts<N> {
    const parts =
      this.partsByHow.get(how) ?? new Parts<N>(this.execution, this.kind, how, this.isRunning);
    this.partsByHow.set(how, parts);
    return parts;
  }

  /** As the node that is to finish with this node's items would match them. */
  partsAfter(name: string): Parts<N> {
    const known = this.partsByNode.get(name);
    if (known) return known;
    const { shape } = this.execution;
    const closer = shape
      .onwardFrom(shape.nodes.filter((node) => node.name === name))
      .find((node) => does(node, ...CLOSERS[this.kind]) && node.parameters.match !== "token");
    const parts = this.parts((closer?.parameters.match ?? "item") as How);
    this.partsByNode.set(name, parts);
    return parts;
  }

  /** Items that stand for the same notes get the same list. */
  matchesOf(fields: Fields): Match<N>[] {
    const how = fields.get("match") as How;
    const place = this.execution.placeOfInput(fields.index);
    const origins = this.parts(how).originsOf(place, fields.optionalName("options.set", "Set"));
    if (origins.notes.size === 0) {
      throw new InvalidRequest(
        `This item does not come from ${SOURCES[this.kind]}. If that node is pinned, unpin it.`,
      );
    }
    if (origins.unevenAt && how === "item") {
      const node = origins.unevenAt;
      throw new InvalidRequest(
        `After ${quoted(node)}, n8n cannot be sure which item this is. ${this.mendAt(node)}`,
      );
    }
    if (how === "id") return this.named(fields, origins).map((note) => ({ note, how }));
    const matches =
      this.matches.get(origins.notes) ?? Array.from(origins.notes, (note) => ({ note, how }));
    this.matches.set(origins.notes, matches);
    return matches;
  }

  private named(fields: Fields, origins: Origins<N>): N[] {
    const given = fields.get("id");
    const { unsureAt } = origins;
    if (unsureAt && (given ?? "") === "") {
      throw new InvalidRequest(
        `ID is missing. Check its expression. ${this.mendAt(unsureAt.node)}`,
      );
    }
    const ids = Array.isArray(given)
      ? given.map((id) => idText(id, "ID", { mayBeBroken: true }))
      : [fields.name("id", "ID", { mayBeBroken: true })];
    const index = this.indexOf(origins);
    return ids.flatMap((id) => {
      const notes = index.get(id);
      if (notes) return notes;
      throw new InvalidRequest(`${quoted(id)} is not among those that this item can come from.`);
    });
  }

  private mendAt(node: string): string {
    return mendForDoubt(this.execution.nodeAt({ node, run: 0, output: 0 }));
  }

  private indexOf({ notes }: Origins<N>): Map<string, N[]> {
    let index = this.indexes.get(notes);
    if (!index) {
      this.indexes.set(notes, (index = new Map<string, N[]>()));
      for (const note of notes) index.set(note.id, [...(index.get(note.id) ?? []), note]);
    }
    return index;
  }
}
