/** The claims that an item stands for, as Confirm, Fail, Release and a commit read them. */

import type { INode } from "n8n-workflow";

import { InvalidRequest, quoted } from "../../../core/errors.js";
import type { End } from "../ends.js";
import type { Fields } from "../fields.js";
import { does } from "../kinds.js";
import { type Match, Matcher } from "../matching.js";
import { type ClaimNote, isOpen } from "../notes.js";
import { type Run, workflowIn } from "../run.js";

export type Claim = Omit<ClaimNote, "workflowId"> & { workflowId: string | undefined };

const NOT_HELD: Partial<Record<ClaimNote["standing"], string>> = {
  busy: "left Claim by Busy, so this execution has no claim on it.",
  done: "left Claim by Done, so this execution has no claim on it.",
  confirmed:
    "is confirmed already. To reach an earlier claim on the item, give its Set in Options.",
};

/** A claim that was given by its token cannot be followed, so nothing is known to be in its way. */
export type Found =
  | { note: Claim; how?: undefined; obstacle?: undefined }
  | (Match<ClaimNote> & { obstacle: End | undefined });

/** Reads which claims each item stands for. With `needsAll`, it passes over none, and needs one. */
export function claimReader(run: Run) {
  let matcher: Matcher<ClaimNote> | undefined;
  const known = new WeakMap<object, Found[]>();
  return (fields: Fields, { needsAll = false } = {}): Found[] => {
    if (fields.get("match") === "token") {
      const [set, token] = [fields.name("set", "Set"), fields.name("holder", "Claim Token")];
      const workflowId = workflowIn(fields);
      const id = fields.id({ mayBeBroken: true });
      return [{ note: { kind: "claim", workflowId, set, token, id, standing: "new" } }];
    }
    const own = (matcher ??= new Matcher(run, "claim"));
    const matches = own.matchesOf(fields);
    const earlier = known.get(matches);
    if (earlier) return earlier;
    const open = matches.filter(({ note }) => isOpen(note));
    if (needsAll && matches.length === 0) {
      throw new InvalidRequest("ID is an empty list, so the Confirm step matches no claim.");
    }
    const openIds = new Set(open.map(({ note }) => note.id));
    const other = matches.find(({ note }) => !openIds.has(note.id))?.note;
    if (other && (needsAll || (open.length === 0 && !onlyKeepsALoopGoing(own, other)))) {
      throw new InvalidRequest(`${quoted(other.id)} ${NOT_HELD[other.standing]}`);
    }
    const givesUp = ["once/fail", "once/release"].includes(run.operation);
    const found = open.map((match) => ({
      ...match,
      obstacle: givesUp ? undefined : own.parts(match.how).obstacleTo(match.note),
    }));
    known.set(matches, found);
    return found;
  };
}

/** Claim's Busy and Done are wired back to a loop, whose last output then has those items too. */
function onlyKeepsALoopGoing({ execution }: Matcher<ClaimNote>, { standing }: ClaimNote): boolean {
  const { shape } = execution;
  const isClaimInLoop = (node: INode) =>
    does(node, "once/claim") && shape.loopsAround(node).length > 0;
  return standing !== "confirmed" && shape.before(shape.self).some(isClaimInLoop);
}
