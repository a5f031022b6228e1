/** As much of n8n's own nodes as the tests use. */

const passOn = (items) => items;

/** Each gives the items of its only output. */
const RUNS = {
  manualTrigger: passOn,
  executeWorkflowTrigger: passOn,
  webhook: passOn,
  noOp: passOn,
  wait: passOn,

  stopAndError(_, context) {
    throw new Error(context.getNodeParameter("errorMessage", 0));
  },

  merge: (items, context) => [...items, ...context.getInputData(1)],

  limit: (items, context) => items.slice(0, context.getNodeParameter("maxItems", 0)),

  splitOut: (items, context) =>
    items.flatMap(({ json, pairedItem }) =>
      json[context.getNodeParameter("fieldToSplitOut", 0)].map((json) => ({ json, pairedItem })),
    ),

  code(items, context) {
    const run = new Function("$input", context.getNode().parameters.jsCode);
    return run({ all: () => structuredClone(items) });
  },

  aggregate: (items) => [
    {
      json: { data: items.map((item) => item.json) },
      pairedItem: items.map((item) => item.pairedItem),
    },
  ],

  sort(items, context) {
    const fields = context.getNode().parameters.sortFieldsUi?.sortField;
    if (!fields) throw new Error("No sorting specified");
    const [{ fieldName }] = fields;
    return items.toSorted((one, other) => (one.json[fieldName] < other.json[fieldName] ? 1 : -1));
  },

  async httpRequest(items, context) {
    const replies = await Promise.all(items.map((_, index) => request(context, index)));
    const failure = replies.flat().find((item) => item.json.error && !item.json.id);
    if (failure && !context.continueOnFail()) throw new Error(failure.json.error.message);
    return replies.flat();
  },
};

/** Each gives all its outputs. */
const BRANCHES = {
  if: byCondition,
  filter: byCondition,

  switch(items, context) {
    const outputOf = (index) => context.getNodeParameter("output", index);
    const length = context.getNodeParameter("numberOutputs", 0);
    return Array.from({ length }, (_, at) => items.filter((_, index) => outputOf(index) === at));
  },

  splitInBatches(items, context) {
    const [sourceOverwrite] = context.getExecuteData().source.main;
    const linked = items.map((each, item) => ({ ...each, pairedItem: { item, sourceOverwrite } }));
    const kept = context.getContext("node");
    kept.done = kept.left ? [...kept.done, ...linked] : [];
    const batch = (kept.left ??= linked).splice(0, context.getNodeParameter("batchSize", 0));
    return batch.length > 0 ? [[], batch] : [kept.done, []];
  },

  async executeWorkflow(items, context) {
    const inner = JSON.parse(context.getNode().parameters.workflowJson);
    const call = async (given) => {
      const { runData, lastNodeExecuted, error } = await context.executeWorkflow(inner, given);
      if (error) throw new Error(error.message);
      const outputs = runData[lastNodeExecuted].at(-1).data.main;
      return outputs.map((output) => output.map(({ json }) => ({ json })));
    };
    if (context.getNode().parameters.mode !== "each") return call(items);
    const results = [];
    for (const item of items) {
      const [output] = await call([item]).catch((error) => {
        if (!context.continueOnFail()) throw error;
        return [[{ json: { error: error.message } }]];
      });
      results.push(...output.map(({ json }) => ({ json, pairedItem: item.pairedItem })));
    }
    return [results];
  },
};

function byCondition(items, context) {
  const holds = (index) => context.getNodeParameter("conditions.conditions[0].leftValue", index);
  return [true, false].map((wanted) => items.filter((_, index) => holds(index) === wanted));
}

async function request(context, item) {
  const [url, method, body] = ["url", "method", "jsonBody"].map((name) =>
    context.getNodeParameter(name, item),
  );
  const text = typeof body === "object" ? JSON.stringify(body) : body;
  const reply = await fetch(url, { method, body: text });
  const pairedItem = { item };
  const { neverError, fullResponse } = context.getNodeParameter(
    "options.response.response",
    item,
    {},
  );
  if (!reply.ok && !neverError)
    return [{ json: { error: { message: `${reply.status} - refused` } }, pairedItem }];
  if (fullResponse)
    return [{ json: { body: await reply.json(), statusCode: reply.status }, pairedItem }];
  if (!reply.headers.get("content-type").startsWith("image/")) {
    return [await reply.json()].flat().map((json) => ({ json, pairedItem }));
  }
  const data = Buffer.from(await reply.arrayBuffer()).toString("base64");
  return [{ json: {}, binary: { data: { data } }, pairedItem }];
}

export const STOCK_NODES = Object.fromEntries(
  Object.entries({ ...RUNS, ...BRANCHES }).map(([name, run]) => [
    `n8n-nodes-base.${name}`,
    {
      description: { properties: [] },
      async execute() {
        const given = await run(this.getInputData(), this);
        return name in BRANCHES ? given : [given];
      },
    },
  ]),
);
