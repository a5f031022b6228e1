/** A test in the editor whose items or sends are not real. It reads live state, and writes none. */

import type { IExecuteFunctions, IRunExecutionData } from "n8n-workflow";

import { Caller } from "../../core/caller.js";
import { quoted } from "../../core/errors.js";
import {
  type OperationName,
  OPERATIONS,
  type RequestOf,
  type ResponseOf,
} from "../../core/generated/operations.js";
import { Execution } from "./execution.js";

// A hosted file is gone within an hour, and the nodes after it need its URL.
const LEAVE_NO_STATE = ["storage/host-file", "storage/upload-file"];

/** Why this execution is a rehearsal, if it is one. */
export async function rehearsalIn(context: IExecuteFunctions): Promise<string | undefined> {
  // A sub-workflow has a mode of its own, whatever started its caller.
  const { additionalData } = context as { additionalData?: { rootExecutionMode?: string } };
  const modes = [context.getMode(), additionalData?.rootExecutionMode];
  if (!modes.includes("manual") && !modes.includes("retry")) return undefined;
  const { record, shape } = new Execution(context);
  const off = modes.includes("manual") && shape.nodes.find((node) => node.disabled);
  return off ? `${quoted(off.name)} is deactivated` : pinIn(context, record);
}

async function pinIn(
  context: IExecuteFunctions,
  record: IRunExecutionData | undefined,
): Promise<string | undefined> {
  const [pinned] = Object.keys(record?.resultData.pinData ?? {});
  if (pinned !== undefined) return `${quoted(pinned)} is pinned`;
  const caller = record?.parentExecution?.executionId;
  return caller ? pinIn(context, await context.getExecutionDataById(caller)) : undefined;
}

export class RehearsingCaller extends Caller {
  override call<N extends OperationName>(
    operation: N,
    request: RequestOf<N>,
  ): Promise<ResponseOf<N>> {
    const writes = OPERATIONS[operation].writes || operation === "workflow/commit";
    const isDry = writes && !LEAVE_NO_STATE.includes(operation);
    return super.call(operation, isDry ? { ...request, dryRun: true } : request);
  }
}
