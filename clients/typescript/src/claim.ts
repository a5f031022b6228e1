/** What `claiming` and `taking` give their functions. */

import type { Duration } from "./core/durations.js";
import type { Holding } from "./core/holding.js";
import type { Step } from "./core/generated/operations.js";
import type { TakenItem } from "./core/generated/types.js";
import { type Id, idOf, idText, oneOrMany } from "./core/ids.js";
import type { Json } from "./core/numbers.js";
import { Handler } from "./handling.js";
import type { Lease, Turn } from "./lease.js";
import type { FailTerms } from "./terms.js";
import { type Answer, checkOptions, type Committed, type Ids } from "./requests.js";
import type { Wanted } from "./wanted.js";

export type Item<Payload = Json> = Omit<TakenItem, "payload"> & { payload: Payload };

/** An id, or anything that has one: an item, or your own row. */
type Subject = Id | { id: Id };

export class Held<Entry> implements Iterable<Entry> {
  readonly #lease: Lease;
  readonly #turns: () => readonly Turn<Entry>[];

  constructor(lease: Lease, turns: () => readonly Turn<Entry>[]) {
    this.#lease = lease;
    this.#turns = turns;
  }

  /** What is still to be handled. Throws LeaseLost in place of what another run may have. */
  *[Symbol.iterator](): Iterator<Entry> {
    for (const [, entry] of this.#lease.handOut(this.#turns())) yield entry;
  }

  get token(): string {
    return this.#lease.token;
  }

  /** How long the lease is sure to last, if no more renewals get through. */
  get secondsLeft(): number {
    return this.#lease.msLeft / 1000;
  }

  get lost(): Id[] {
    return this.#lease.lost;
  }

  /** Aborted, with LeaseLost, when the lease on any id is lost or the function has ended. */
  get signal(): AbortSignal {
    return this.#lease.signal;
  }

  /** Throw LeaseLost if the lease on any id is lost. Call it before a step with no undo. */
  check(): void {
    this.#lease.check();
  }

  /** Give an id a result. It is stored when the id is confirmed, failed or released. */
  keep(subject: Subject, result: unknown): void {
    this.#lease.keep(this.#lease.ledger.nameOf(idOf(subject)), result);
  }

  /** For a write that must not happen once this id is another run's. */
  holding(subject: Subject): Holding {
    this.#names([subject]);
    const id = idText(idOf(subject), "id", { mayBeBroken: true });
    return { set: this.#lease.set, id, token: this.token };
  }

  /** Record that these were handled. Throws LeaseLost if another run has taken one. */
  async confirm(subjects: Ids<Subject>): Promise<void> {
    return this.#lease.confirm(this.#names(subjects));
  }

  /** Confirm and carry out the steps in one commit, so that they happen exactly once. */
  async confirmWith<const Steps extends readonly Step[]>(
    subjects: Ids<Subject>,
    steps: Steps,
  ): Promise<Committed<Steps>> {
    return (await this.#lease.confirmWith(this.#names(subjects), steps)) as Committed<Steps>;
  }

  /** Record a failure, and go on. What `terms` leaves out is as the helper was told. */
  async fail(subjects: Ids<Subject>, error?: unknown, terms: FailTerms = {}): Answer<"once/fail"> {
    checkOptions(terms, ["retryAfter", "maxRetryAfter", "maxFailures"]);
    return this.#lease.fail(this.#names(subjects), error, terms);
  }

  /** Leave these for a later run, with no failure counted and no error at the end. */
  async release(subjects: Ids<Subject>): Answer<"once/release"> {
    return this.#lease.release(this.#names(subjects));
  }

  #names(subjects: unknown): string[] {
    return this.#lease.ledger.namesOf((oneOrMany(subjects) as Subject[]).map(idOf));
  }
}

/** Iterate over it for the ids to handle. */
export class Claim<I extends Id = Id> extends Held<I> {
  readonly #wanted: Wanted<I>;

  constructor(wanted: Wanted<I>) {
    super(wanted.lease, () => wanted.turns);
    this.#wanted = wanted;
  }

  get claimed(): I[] {
    return this.#wanted.claimed;
  }

  get busy(): I[] {
    return this.#wanted.busy;
  }

  get done(): I[] {
    return this.#wanted.done;
  }

  get parked(): I[] {
    return this.#wanted.parked;
  }

  get busyUntil(): number | null {
    return this.#wanted.busyUntil;
  }

  get attempts(): Record<string, number> {
    return this.#wanted.attempts;
  }

  /** For ids that were claimed with a value: the `value` and `result` that they had. */
  get previous() {
    return this.#wanted.previous;
  }

  /**
   * Call the function for each id in turn. Confirm it if that returns, and fail it if that throws.
   *
   * One failure holds back no other id. At the end they are thrown as an AggregateError. Ids that
   * were busy are handled too if they come free within `wait`, which by default is a little over
   * one lease.
   */
  async handleEach(work: (id: I) => unknown, options: { wait?: Duration } = {}): Promise<void> {
    checkOptions(options, ["wait"]);
    const [lease, handler] = [this.#wanted.lease, new Handler(work)];
    await lease.tracked(handler.handleAll(lease, this.#wanted.inTurn(options.wait)));
    handler.throwFailures(lease.set);
  }
}

/** Iterate over it for the items to handle. */
export class Batch<Payload = Json> extends Held<Item<Payload>> {
  readonly #lease: Lease;

  constructor(
    lease: Lease,
    readonly items: Item<Payload>[],
    /** Whether free items were left behind. */
    readonly more: boolean,
    /** When the next item comes free, in epoch milliseconds. */
    readonly nextAt: number | null,
  ) {
    const turns = turnsOf(items);
    super(lease, () => turns);
    this.#lease = lease;
  }

  /** Call the function for each item, as a claim's `handleEach` does for each id. */
  async handleEach(work: (item: Item<Payload>) => unknown): Promise<void> {
    const handler = new Handler(work);
    await this.#lease.tracked(
      handler.handleAll(this.#lease, this.#lease.handOut(turnsOf(this.items))),
    );
    handler.throwFailures(this.#lease.set);
  }
}

function turnsOf<Payload>(items: Item<Payload>[]): Turn<Item<Payload>>[] {
  return items.map((item) => [item.id, item]);
}
