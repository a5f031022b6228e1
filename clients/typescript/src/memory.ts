/** One workflow's operations, grouped as the API groups them. A client and a lock both have them. */

import type { Clock } from "./clock.js";
import type { Caller } from "./core/caller.js";
import type { Duration } from "./core/durations.js";
import type {
  OperationName,
  PagedName,
  RequestOf,
  ResponseOf,
  Step,
} from "./core/generated/operations.js";
import { Once } from "./once.js";
import type { Answer, Committed, Options } from "./requests.js";
import { State } from "./state.js";
import { Storage } from "./storage.js";
import { type Throttle, throttleOn } from "./throttling.js";
import { Workflow } from "./workflow.js";

export class Memory {
  readonly state: State;
  readonly storage: Storage;
  readonly once: Once;
  readonly workflow: Workflow;
  /** Wait for a permit, of which all runs get `limit` in each `per`. Past `maxWait`: Throttled. */
  readonly throttle: Throttle;
  readonly #caller: Caller;

  constructor(caller: Caller, clock: Clock) {
    this.#caller = caller;
    this.state = new State(caller);
    this.storage = new Storage(caller);
    this.once = new Once(caller, clock);
    this.workflow = new Workflow(caller);
    this.throttle = throttleOn(caller, clock);
  }

  /** Carry out all the steps at one instant, or none. */
  commit<const Steps extends readonly Step[]>(
    steps: Steps,
    options?: Options<"workflow/commit", "steps">,
  ): Promise<Committed<Steps>> {
    return this.call("workflow/commit", { ...options, steps }) as Promise<Committed<Steps>>;
  }

  /** Say that the job has succeeded, and should again `within` this time, or else is overdue. */
  heartbeat(
    within: Duration,
    options?: Options<"workflow/heartbeat", "within" | "stop">,
  ): Answer<"workflow/heartbeat">;
  /** Expect no more heartbeats from a job that is retired. */
  heartbeat(
    options: Options<"workflow/heartbeat", "within"> & { stop: true },
  ): Answer<"workflow/heartbeat">;
  heartbeat(
    first: Duration | RequestOf<"workflow/heartbeat">,
    options?: RequestOf<"workflow/heartbeat">,
  ): Answer<"workflow/heartbeat"> {
    const request = typeof first === "object" ? first : { ...options, within: first };
    return this.call("workflow/heartbeat", request);
  }

  /** Any operation, by its name in the API. It is resent and fenced as the methods' calls are. */
  call<N extends OperationName>(operation: N, request: RequestOf<N>): Answer<N> {
    return this.#caller.call(operation, request);
  }

  /** The same, following the operation's cursor to its end. */
  pages<N extends PagedName>(operation: N, request: RequestOf<N>): AsyncGenerator<ResponseOf<N>> {
    return this.#caller.pages(operation, request);
  }
}
