/** How the workflow's nodes are wired. */

import type { IConnections, INode, Workflow } from "n8n-workflow";

import { does, isStock, loopOutputs, mayWrite, passesOn } from "./kinds.js";

type Test = (node: INode) => boolean;

export class Shape {
  constructor(private readonly workflow: Workflow) {}

  get nodes(): INode[] {
    return Object.values(this.workflow.nodes);
  }

  named(name: string): INode | undefined {
    return this.workflow.nodes[name];
  }

  /** The nodes that one output is wired to, or with no `output`, that any is. */
  next(node: INode, output?: number): INode[] {
    return this.wired(this.workflow.connectionsBySourceNode, node, output);
  }

  previous(node: INode): INode[] {
    return this.wired(this.workflow.connectionsByDestinationNode, node);
  }

  /** These nodes and those that they lead to. A way ends with a node for which `isLast` holds. */
  onwardFrom(first: INode[], isLast: Test = () => false): INode[] {
    return reached(first, (node) => (isLast(node) ? [] : this.next(node)));
  }

  /** The nodes that lead to this one. A way back ends with a node for which `isLast` holds. */
  before(node: INode, isLast: Test = () => false): INode[] {
    return reached(this.previous(node), (each) => (isLast(each) ? [] : this.previous(each)));
  }

  /** The nodes that run for each batch, if this is a Loop Over Items. */
  bodyOf(loop: INode): INode[] {
    const outputs = loopOutputs(loop);
    const isLoop = (node: INode) => node.name === loop.name;
    const body = outputs ? this.onwardFrom(this.next(loop, outputs.batch), isLoop) : [];
    return body.filter((node) => !isLoop(node));
  }

  loopsAround(node: INode): INode[] {
    return this.nodes.filter((loop) => this.bodyOf(loop).some(({ name }) => name === node.name));
  }

  /** Whether it may act on items. The first call after Read Cursor fetches them, even by POST. */
  sends(node: INode): boolean {
    if (!mayWrite(node)) return false;
    const givesItems = (each: INode) =>
      does(each, "cursor/read", "once/claim") || !(passesOn(each) || isStock(each, "set"));
    const sources = this.before(node, givesItems).filter(givesItems);
    return sources.length === 0 || !sources.every((each) => does(each, "cursor/read"));
  }

  private wired(connections: IConnections, node: INode, output?: number): INode[] {
    const outputs = connections[node.name]?.main ?? [];
    const links = (output === undefined ? outputs : [outputs[output]]).flatMap((at) => at ?? []);
    return links.flatMap((link) => this.named(link.node) ?? []);
  }
}

function reached(first: INode[], step: (node: INode) => INode[]): INode[] {
  const found = new Set(first);
  for (const node of found) for (const each of step(node)) found.add(each);
  return [...found];
}
