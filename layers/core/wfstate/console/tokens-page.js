// Listing, creating and revoking tokens.

import { timeAgo } from "./base/clock.js";
import { conflictArea } from "./base/conflict.js";
import { confirm, openDialog } from "./base/dialog.js";
import { fill, h } from "./base/dom.js";
import { isWorkflowId, WORKFLOW_ID_RULE, workflowLink } from "./base/routes.js";
import {
  button,
  copyable,
  field,
  heading,
  link,
  name,
  newId,
  options,
  row,
  rowButton,
  table,
  VERBATIM,
  words,
} from "./base/widgets.js";

const COLUMNS = {
  label: "Label",
  token: "Id",
  reach: "Reaches",
  access: "Access",
  created: "Created",
  actions: "Actions",
};

export function tokensPage(visit) {
  const region = visit.region(async (api) => {
    // The tokens can be revoked even if the workflows cannot be listed.
    const listing = workflowsIn(api).catch(() => null);
    const [tokens, workflows] = await Promise.all([api.readAll("tokens/list", "tokens"), listing]);
    tokens.sort((one, other) => other.createdAt - one.createdAt);
    const rows = tokens.map((token) => tokenRow(token, workflows));
    return table("Tokens", COLUMNS, rows);
  });

  function tokenRow(token, workflows) {
    const isUnlisted = workflows && !workflows.includes(token.workflowId);
    const isOwn = token.tokenId === visit.session.tokenId;
    return row(COLUMNS, {
      label: [
        token.label ? words(token.label) : h("span", { class: "muted" }, "no label"),
        isOwn && [" ", h("span", { class: "badge" }, "signed in")],
      ],
      token: name(token.tokenId),
      reach: token.allWorkflows
        ? "all workflows"
        : [
            link(name(token.workflowId), workflowLink(token.workflowId)),
            isUnlisted && [" ", h("span", { class: "badge warning" }, "not written to")],
          ],
      access: token.readOnly ? "read-only" : "read and write",
      created: timeAgo(token.createdAt),
      actions: rowButton("Revoke", token.label ?? token.tokenId, () => revoke(token, isOwn)),
    });
  }

  async function revoke(token, isOwn) {
    const revoked = await askToRevoke(visit, token, isOwn);
    if (revoked && isOwn) return visit.session.signOut("You revoked the token you were using.");
    region.load();
    if (revoked) visit.notices.say("Revoked. It stops working within 60 seconds.");
  }

  async function create() {
    const created = await askToCreate(visit);
    // Before the list is read again: if that fails, the secret has still been shown.
    if (created) await showSecret(visit, created.token);
    await region.load();
  }

  const createButton = button("Create token", create, { class: "primary" });
  return [h("div", { class: "titled" }, heading("Tokens"), createButton), region.element];
}

const workflowsIn = (api) => api.readAll("workflows/list", "workflows");

function askToCreate(visit) {
  const label = h("input", { autocomplete: "off" });
  const suggestions = h("datalist", { id: newId() });
  const workflow = h("input", { class: "name", list: suggestions.id, oninput, ...VERBATIM });
  const workflowField = field("Workflow id", workflow);
  const reach = h(
    "select",
    { oninput },
    options({ one: "One workflow", all: "All workflows (an owner token)" }),
  );
  const access = h("select", {}, options({ write: "Read and write", read: "Read-only" }));
  const warning = conflictArea();
  workflowsIn(visit.api).then(
    (workflows) => fill(suggestions, options(workflows)),
    () => {},
  );

  // A warning is about one workflow, so it goes when the token is to reach another.
  function oninput() {
    workflowField.hidden = reach.value === "all";
    warning.withdraw(dialog, "Create");
  }

  function warnOf(workflowId) {
    const advice = "Check the id, and its capitals: this token would reach no other workflow.";
    warning.ask(dialog, {
      title: ["Nothing has been written to ", name(workflowId)],
      details: h("p", {}, advice),
      choices: { new: "The id is right, and the workflow is new" },
      action: "Create",
    });
  }

  async function submit(attempt) {
    const workflowId = workflow.value.trim();
    if (reach.value === "one" && !isWorkflowId(workflowId)) throw new Error(WORKFLOW_ID_RULE);
    const scope = reach.value === "one" ? { workflowId } : { allWorkflows: true };
    const fields = { ...scope, readOnly: access.value === "read", label: label.value };
    const isUnchecked = scope.workflowId && !warning.choice();
    if (isUnchecked && !(await workflowsIn(attempt.api)).includes(workflowId)) {
      return warnOf(workflowId);
    }
    try {
      dialog.close(await attempt.write("tokens/create", fields));
    } catch (failure) {
      if (attempt.isInDoubt) failure.message += " If it was, nobody has that token: revoke it.";
      throw failure;
    }
  }

  const dialog = openDialog(visit, {
    title: "Create a token",
    body: [
      field("Label", label, "Shown as the writer of the keys that it sets."),
      field("Reaches", reach),
      workflowField,
      suggestions,
      field("Access", access),
      warning.element,
    ],
    action: "Create",
    submit,
    atStake: () => (label.value || workflow.value) && { warning: "You have not got a token yet." },
  });
  return dialog.closed;
}

function showSecret(visit, token) {
  const advice = h("p", {}, "Copy it now. It is not stored, so it cannot be shown again.");
  let isCopied = false;
  const warning = "You have not copied the token, and it cannot be shown again.";
  return openDialog(visit, {
    title: "Your new token",
    body: [advice, copyable(token, "New token", () => (isCopied = true))],
    dismissal: "Done",
    atStake: () => !isCopied && { warning },
  }).closed;
}

function askToRevoke(visit, token, isOwn) {
  const own =
    "You are signed in with it. To manage tokens again you will need another owner token.";
  return confirm(visit, {
    title: ["Revoke ", token.label ? words(token.label) : "this token", "?"],
    body: [
      h("p", {}, "Whatever uses ", name(token.tokenId), " is refused within 60 seconds, for good."),
      isOwn && h("p", {}, h("strong", {}, own)),
    ],
    action: "Revoke",
    async act(attempt) {
      const fields = { tokenId: token.tokenId };
      await attempt.write("tokens/revoke", fields, { resendable: true }).catch((failure) => {
        // It is revoked already, perhaps by a send whose reply was lost.
        if (failure.code !== "not_found") throw failure;
      });
      return true;
    },
  });
}
