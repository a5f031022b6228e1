import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { FORM } from "../dist/nodes/Wfstate/description/form.js";
import { MENUS } from "../dist/nodes/Wfstate/description/menus.js";
import { REQUESTS } from "../dist/nodes/Wfstate/operations/requests.js";

const shownFor = (fields, menu) => [
  ...new Set(fields.flatMap((each) => each.displayOptions.show[menu])),
];
const valuesIn = (menu) => menu.options.map((choice) => choice.value);
const [STEP_MENU, ...STEP_FIELDS] = FORM.find((each) => each.name === "steps").options[0].values;

test("each operation in a menu has a form, and each form is in a menu", () => {
  assert.deepEqual(MENUS.slice(1).flatMap(valuesIn).sort(), shownFor(FORM, "operation").sort());
  assert.deepEqual(valuesIn(STEP_MENU).sort(), shownFor(STEP_FIELDS, "does").sort());
});

test("a step sends every option that it shows, under a name that the service has", () => {
  const api = JSON.parse(readFileSync(new URL("../../../docs/openapi.json", import.meta.url)));
  const fields = {
    name: () => "name",
    id: () => "id",
    get: () => true,
    value: () => 1,
    setting: () => 1,
    isFilledIn: () => true,
    isExpression: () => true,
    options: (...names) => Object.fromEntries(names.map((name) => [name, 1])),
  };
  for (const [operation, read] of Object.entries(REQUESTS)) {
    const request = read(fields);
    const sent = Object.keys(request);
    const isItsOptions = (each) =>
      each.name === "options" && each.displayOptions.show.does.includes(operation);
    for (const { name } of STEP_FIELDS.find(isItsOptions)?.options ?? []) {
      assert.ok(name in request || name in request.ids[0], `${operation} drops ${name}`);
    }
    const { requestBody } = api.paths[`/v1/workflows/{workflowId}/${operation}`].post;
    const schema = requestBody.content["application/json"].schema.$ref.split("/").pop();
    const known = Object.keys(api.components.schemas[schema].properties);
    assert.deepEqual(
      sent.filter((name) => !known.includes(name)),
      [],
      operation,
    );
  }
});
