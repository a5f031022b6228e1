/** The Resource and Operation menus. */

import type { INodeProperties, INodePropertyOptions } from "n8n-workflow";

const RESOURCE: INodeProperties = {
  displayName: "Resource",
  name: "resource",
  type: "options",
  noDataExpression: true,
  default: "claim",
  options: [
    { name: "Change", value: "change" },
    { name: "Claim", value: "claim" },
    { name: "Commit", value: "commit" },
    { name: "Cursor", value: "cursor" },
    { name: "File", value: "file" },
    { name: "Heartbeat", value: "heartbeat" },
    { name: "Lock", value: "lock" },
    { name: "Rate Limit", value: "rate" },
    { name: "State", value: "state" },
    { name: "Storage", value: "storage" },
    { name: "Waiting Item", value: "item" },
  ],
};

const OPERATIONS: INodeProperties[] = [
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["claim"] } },
    default: "once/claim",
    options: [
      {
        name: "Claim",
        value: "once/claim",
        action: "Claim items",
        description: "Pass on the items that no run has handled or is handling",
      },
      {
        name: "Confirm",
        value: "once/confirm",
        action: "Confirm items",
        description: "Record claimed or taken items as done",
      },
      {
        name: "Fail",
        value: "once/fail",
        action: "Fail items",
        description: "Record a failure, and have the items tried again later",
      },
      {
        name: "Forget",
        value: "once/forget",
        action: "Forget items",
        description: "Remove all that is remembered of the items, so that they are new again",
      },
      {
        name: "Mark",
        value: "once/mark",
        action: "Mark items as done",
        description: "Record items as done without handling them, as for a quiet first run",
      },
      {
        name: "Release",
        value: "once/release",
        action: "Release items",
        description: "Give items back at once, with no failure counted",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["change"] } },
    default: "change/check",
    options: [
      {
        name: "Check for Change",
        value: "change/check",
        action: "Check a value for a change",
        description: "Lock a key, and go on only if its value differs",
      },
      {
        name: "Save Change",
        value: "change/save",
        action: "Save a changed value",
        description: "Save the value that was checked, once it has been acted on",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["commit"] } },
    default: "workflow/commit",
    options: [
      {
        name: "Commit",
        value: "workflow/commit",
        action: "Commit several steps",
        description: "Carry out several steps at one instant, or none of them",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["cursor"] } },
    default: "cursor/read",
    options: [
      {
        name: "Read Cursor",
        value: "cursor/read",
        action: "Read a cursor",
        description: "Lock a cursor for this execution, and read it",
      },
      {
        name: "Save Cursor",
        value: "cursor/save",
        action: "Save a cursor",
        description: "Move the cursor, unless an item before it is unfinished",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["file"] } },
    default: "storage/host-file",
    options: [
      {
        name: "Host File",
        value: "storage/host-file",
        action: "Host an image",
        description: "Turn an image into a URL that lasts up to an hour",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["state"] } },
    default: "state/get",
    options: [
      {
        name: "Delete",
        value: "state/delete",
        action: "Delete a state key",
        description: "Delete a key",
      },
      {
        name: "Get",
        value: "state/get",
        action: "Get a state key",
        description: "Read a key with its version",
      },
      {
        name: "Increment",
        value: "state/increment",
        action: "Increment a counter",
        description: "Add to a number exactly, up to a cap",
      },
      { name: "Set", value: "state/set", action: "Set a state key", description: "Write a key" },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["storage"] } },
    default: "storage/get",
    options: [
      {
        name: "Append Unique",
        value: "storage/append-unique",
        action: "Append to a list",
        description: "Add a value to a list that lacks it",
      },
      {
        name: "Delete",
        value: "storage/delete",
        action: "Delete a storage key",
        description: "Delete a short-lived key",
      },
      {
        name: "Get",
        value: "storage/get",
        action: "Get a storage key",
        description: "Read a short-lived key",
      },
      {
        name: "Has",
        value: "storage/has",
        action: "Check a storage key",
        description: "Ask whether a key exists, or holds a value",
      },
      {
        name: "Remove From List",
        value: "storage/remove-from-list",
        action: "Remove from a list",
        description: "Take a value out of a list",
      },
      {
        name: "Set",
        value: "storage/set",
        action: "Set a storage key",
        description: "Write a short-lived key",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["item"] } },
    default: "once/add",
    options: [
      {
        name: "Add",
        value: "once/add",
        action: "Add waiting items",
        description: "Keep items until they are confirmed. One that is known is passed over.",
      },
      {
        name: "Take",
        value: "once/take",
        action: "Take waiting items",
        description: "Claim the items that have waited longest",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["lock"] } },
    default: "lock/take",
    options: [
      {
        name: "Lock",
        value: "lock/take",
        action: "Take a lock",
        description:
          "Let one execution go on at a time, or a few. It holds the lock until it ends.",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["rate"] } },
    default: "workflow/throttle",
    options: [
      {
        name: "Throttle",
        value: "workflow/throttle",
        action: "Keep to a rate limit",
        description: "Wait for a turn under a rate that all executions share",
      },
    ],
  },
  {
    displayName: "Operation",
    name: "operation",
    type: "options",
    noDataExpression: true,
    displayOptions: { show: { resource: ["heartbeat"] } },
    default: "workflow/heartbeat",
    options: [
      {
        name: "Heartbeat",
        value: "workflow/heartbeat",
        action: "Send a heartbeat",
        description: "Say how soon the workflow should succeed again, so that a stop is noticed",
      },
    ],
  },
];

export const MENUS = [RESOURCE, ...OPERATIONS];

const choices = OPERATIONS.flatMap((menu) => menu.options as INodePropertyOptions[]);
const names = JSON.stringify(Object.fromEntries(choices.map(({ name, value }) => [value, name])));

export const SUBTITLE = `={{ [(${names})[$parameter.operation], $parameter.set || $parameter.key].filter((part) => part && part[0] !== "=").join(": ") }}`;
