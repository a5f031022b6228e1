/** How the workflow's nodes are connected, as seen from the running one. */

import type {
  IExecuteFunctions,
  INode,
  INodeExecutionData,
  IRunExecutionData,
  Workflow,
} from "n8n-workflow";

import type { Place } from "./execution.js";

export interface Wire {
  from: INode;
  output: number;
  to: INode;
  input: number;
}

export class Wiring {
  readonly self: INode;
  private readonly record: IRunExecutionData;
  private readonly wires: Wire[];
  /** The editor runs the workflow only as far as this node, so what follows may not be built yet. */
  private readonly isLastStep: boolean;

  constructor(context: IExecuteFunctions) {
    const { workflow, runExecutionData } = context as unknown as {
      workflow: Workflow;
      runExecutionData: IRunExecutionData;
    };
    this.record = runExecutionData;
    const { name } = context.getNode();
    this.self = workflow.nodes[name] ?? context.getNode();
    this.isLastStep = runExecutionData.startData?.destinationNode?.nodeName === name;
    this.wires = Object.values(workflow.nodes).flatMap((from) =>
      (workflow.connectionsBySourceNode[from.name]?.main ?? []).flatMap((links, output) =>
        (links ?? []).flatMap(({ node, index: input }) => {
          const to = workflow.nodes[node];
          return to ? [{ from, output, to, input }] : [];
        }),
      ),
    );
  }

  /** Whether items that leave the running node by this output would vanish. */
  leadsNowhere(output: number): boolean {
    return !this.isLastStep && !this.outOf(this.self).some((wire) => wire.output === output);
  }

  /** The items that a node's latest run gave by its first output. */
  latestFrom({ name }: INode): { place: Place; item: INodeExecutionData }[] {
    const runs = this.record.resultData.runData[name] ?? [];
    const items = runs.at(-1)?.data?.main?.[0] ?? [];
    return items.map((item, index) => ({
      place: { node: name, run: runs.length - 1, output: 0, index },
      item,
    }));
  }

  into(node: INode): Wire[] {
    return this.wires.filter(({ to }) => to === node);
  }

  outOf(node: INode): Wire[] {
    return this.wires.filter(({ from }) => from === node);
  }

  /** The nodes that lead to one. A node that `isEnd` is among them, and is not looked past. */
  before(node: INode, isEnd?: (node: INode) => boolean): INode[] {
    return reached(node, (each) => this.into(each).map(({ from }) => from), isEnd);
  }

  after(node: INode, isEnd?: (node: INode) => boolean): INode[] {
    return reached(node, (each) => this.outOf(each).map(({ to }) => to), isEnd);
  }
}

/** The operation of a Wfstate node that is switched on. */
export function operationOf(node: Pick<INode, "type" | "disabled"> & Partial<INode>): unknown {
  return node.type.endsWith(".wfstate") && !node.disabled ? node.parameters?.operation : undefined;
}

function reached(start: INode, next: (node: INode) => INode[], isEnd?: (node: INode) => boolean) {
  const found = new Set(next(start));
  for (const node of found) {
    if (!isEnd?.(node)) for (const each of next(node)) found.add(each);
  }
  return [...found];
}
