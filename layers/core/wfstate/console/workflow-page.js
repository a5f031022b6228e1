// One workflow, with a tab for each thing that it stores.

import { fill, h } from "./base/dom.js";
import { TABS, workflowLink, WORKFLOWS_LINK } from "./base/routes.js";
import { heading, link, name, placeholder } from "./base/widgets.js";
import { keysTab } from "./keys/keys-tab.js";
import { setsIn } from "./once/id-reads.js";
import { onceTab } from "./once/once-tab.js";

const TITLES = { state: "State", storage: "Storage", once: "Once sets" };
// A listing counts every key, whatever it matches, and the count is all that is wanted.
const NO_KEY = "\uffff";

export function workflowPage(visit, route) {
  const marks = Object.fromEntries(TABS.map((tab) => [tab, h("span")]));
  const tabs = TABS.map((tab) =>
    link([TITLES[tab], marks[tab]], workflowLink(visit.workflow, tab), tab === route.tab),
  );
  const banner = h("div");

  /** Mark the full spaces, and say if all is empty. The open tab gives its own `used`. */
  async function survey(api, own) {
    const [state, storage] = await Promise.all(
      ["state", "storage"].map(async (space) => {
        const { used, limit } = space === route.tab ? own : await usageOf(api, space);
        fill(marks[space], used >= limit && [" ", h("span", { class: "badge warning" }, "full")]);
        return used;
      }),
    );
    const isEmpty = !own.used && !state && !storage && !(await setsIn(api)).length;
    fill(banner, isEmpty && h("p", { class: "banner" }, nothingYet(visit.session)));
  }

  // The tab is of use without the survey, and waits for it only if it has nothing to show.
  async function report(api, own) {
    const surveyed = survey(api, own).catch(() => {});
    if (!own.used) await surveyed;
  }

  return [
    heading(name(visit.workflow)),
    banner,
    h("nav", { class: "tabs", "aria-label": "Spaces" }, tabs),
    route.tab === "once" ? onceTab(visit, route, report) : keysTab(visit, route.tab, report),
  ];
}

export const outOfReachPage = ({ workflowId }, named) => [
  heading("Out of reach"),
  placeholder(
    h("p", { role: "alert" }, "This token cannot open ", name(named), ". Sign out to use another."),
    h("p", {}, "It reaches only ", link(name(workflowId), workflowLink(workflowId)), "."),
  ),
];

async function usageOf(api, space) {
  const { liveKeys, limits } = await api.read("workflow/inspect", { space, prefix: NO_KEY });
  return { used: liveKeys, limit: limits.keys };
}

/** The same words must suit a workflow that is being started and an id that was mistyped. */
const nothingYet = ({ allWorkflows }) => [
  h("strong", {}, "This workflow holds nothing yet."),
  " Whatever its runs write will show here.",
  allWorkflows && [
    " If you expected to find something, check its id against ",
    link("the list", WORKFLOWS_LINK),
    ".",
  ],
];
