/**
 * Heartbeat. It is sent when the execution has ended well, so the node can be at the start, where
 * even a run with no items reaches it.
 */

import { InvalidRequest, quoted } from "../../../core/errors.js";
import { Execution } from "../execution.js";
import { briefly } from "../holds.js";
import { mayPause } from "../kinds.js";
import { ONLY_OUTPUT } from "../outputs.js";
import { grouped, type Run, workflowIn } from "../run.js";

export async function heartbeat(run: Run): Promise<void> {
  const entries = run.readEach((fields) => ({
    workflow: workflowIn(fields),
    request: {
      ...fields.options("name"),
      ...(fields.get("stop") ? { stop: true } : { within: String(fields.setting("within")) }),
    },
  }));
  for (const group of grouped(entries, (each) => [each.workflow, each.request])) {
    if (run.isStopping) return;
    await run.attempt(group, async () => {
      const [{ workflow, request }] = group;
      const caller = await run.caller(workflow);
      const waits = !run.isTool && !("stop" in request) && run.context.onExecutionFinish;
      // Nothing can report a fault at the end, so a dry run finds any now.
      await caller.call("workflow/heartbeat", { ...request, dryRun: Boolean(waits) });
      if (waits && !run.rehearsal) {
        afterSuccess(run, () => briefly(caller).call("workflow/heartbeat", request));
      }
      for (const { index } of group) run.send(index, ONLY_OUTPUT);
    });
  }
}

function afterSuccess(run: Run, send: () => Promise<unknown>): void {
  const { context } = run;
  const { record, shape, isPartial } = new Execution(context);
  const queued = record.executionData?.nodeExecutionStack ?? [];
  const ahead = shape.onwardFrom([
    shape.self,
    ...queued.flatMap(({ node }) => shape.named(node.name) ?? []),
  ]);
  const pause = ahead.find((node) => mayPause(node) && !shape.after(node).includes(shape.self));
  if (pause) {
    throw new InvalidRequest(
      `n8n may put the execution aside at ${quoted(pause.name)}, and then would not tell ` +
        `${quoted(shape.self.name)} how it ended. Move ${quoted(shape.self.name)} after it.`,
    );
  }
  if (isPartial) return run.hint("A heartbeat is sent only when the whole workflow has run.");
  const cancelled = context.getExecutionCancelSignal();
  context.onExecutionFinish?.(() => !record.resultData.error && !cancelled?.aborted && send());
}
