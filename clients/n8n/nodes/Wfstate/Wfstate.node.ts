import {
  type IExecuteFunctions,
  type INodeExecutionData,
  type INodeType,
  type INodeTypeDescription,
  NodeConnectionTypes,
} from "n8n-workflow";

import { FORM } from "./description/form.js";
import { MENUS, SUBTITLE } from "./description/menus.js";
import { watchForTheEnd } from "./ending.js";
import { carryOut } from "./operations/index.js";
import { OUTPUTS_EXPRESSION } from "./outputs.js";
import { Run } from "./run.js";

export class Wfstate implements INodeType {
  description: INodeTypeDescription = {
    displayName: "Wfstate",
    name: "wfstate",
    icon: { light: "file:../../icons/wfstate.svg", dark: "file:../../icons/wfstate.dark.svg" },
    group: ["transform"],
    version: 1,
    subtitle: SUBTITLE,
    description: "Handle each item once, keep a cursor, act on a change, count and remember",
    defaults: { name: "Wfstate" },
    inputs: [NodeConnectionTypes.Main],
    outputs: OUTPUTS_EXPRESSION,
    usableAsTool: true,
    credentials: [{ name: "wfstateApi", required: true }],
    properties: [...MENUS, ...FORM],
  };

  async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
    const run = new Run(this);
    watchForTheEnd(run);
    await carryOut(run).catch((error: unknown) => run.failTheRest(error));
    return run.finish();
  }
}
