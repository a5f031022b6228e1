/** `workflow/*`: everything that one workflow holds. */

import { joined } from "./core/batches.js";
import type { Caller } from "./core/caller.js";
import type { IdEntry, KeyEntry, WorkflowInspectRequest } from "./core/generated/types.js";
import type { Answer, Options } from "./requests.js";

type Filters<Names extends keyof WorkflowInspectRequest = never> = Pick<
  WorkflowInspectRequest,
  "prefix" | "contains" | Names
>;

export class Workflow {
  readonly #caller: Caller;

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  /** It may have to be asked for, since a token can imply it. */
  id(): Promise<string> {
    return this.#caller.connection.workflow();
  }

  /** The live keys or, with `deleted`, the deleted `state` keys that have history. */
  keys(space: "state" | "storage" = "state", filters?: Filters<"deleted">) {
    return this.#entries<KeyEntry>({ ...filters, space });
  }

  /** The remembered ids of one set or of all, fetched a page at a time. */
  ids(set?: string, filters?: Filters<"status" | "ids">) {
    return this.#entries<IdEntry>({ ...filters, space: "once", ...(set !== undefined && { set }) });
  }

  /** Whether the workflow needs a person, and why. */
  status(options?: Options<"workflow/status">): Answer<"workflow/status"> {
    return this.#caller.call("workflow/status", { ...options });
  }

  /** Delete everything that the workflow holds. */
  async delete(): Promise<void> {
    await joined(this.#caller.pages("workflow/delete", {}));
  }

  async *#entries<Entry>(request: WorkflowInspectRequest): AsyncGenerator<Entry, void> {
    for await (const page of this.#caller.pages("workflow/inspect", request)) {
      yield* page.entries as Entry[];
    }
  }
}
