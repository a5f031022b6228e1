/**
 * A stand-in for n8n, for tests that cannot wait for the real one to be installed.
 *
 * Each line of input is a workflow, and each line of output is how one of them ended. The tests in
 * tests/n8n run on both this and n8n, which is what keeps this one faithful.
 */

import { createInterface } from "node:readline";

import { execute } from "./engine.mjs";

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, workflow, credential, items } = JSON.parse(line);
    console.log(JSON.stringify({ id, result: await execute(id, workflow, credential, { items }) }));
  })
  .on("close", () => process.exit());
