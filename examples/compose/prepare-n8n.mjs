// Runs before n8n starts. It installs the node, and gives n8n a credential for the service.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";

const PACKAGE = "n8n-nodes-wfstate";
const n8nFolder = join(process.env.N8N_USER_FOLDER ?? homedir(), ".n8n");

// n8n's folder is a volume, which keeps its old files when the image is rebuilt.
function installNode() {
  const installed = join(n8nFolder, "nodes", "node_modules", PACKAGE);
  fs.rmSync(installed, { recursive: true, force: true });
  fs.cpSync(new URL(PACKAGE, import.meta.url), installed, { recursive: true });
}

// Only a new URL or token is imported, so that a change made in the editor outlasts a restart.
function importCredential() {
  const url = process.env.WFSTATE_URL;
  const token = fs.readFileSync(process.env.WFSTATE_TOKEN_FILE, "utf8").trim();
  const credentials = JSON.stringify([
    { id: "wfstate", name: "wfstate", type: "wfstateApi", data: { url, token } },
  ]);
  const digest = createHash("sha256").update(credentials).digest("hex");
  const lastImport = join(n8nFolder, "wfstate-credential.sha256");
  if (fs.existsSync(lastImport) && fs.readFileSync(lastImport, "utf8") === digest) return;

  const privateFolder = fs.mkdtempSync(join(tmpdir(), "wfstate-"));
  try {
    const input = join(privateFolder, "credentials.json");
    fs.writeFileSync(input, credentials);
    execFileSync("n8n", ["import:credentials", "--input", input], { stdio: "inherit" });
  } finally {
    fs.rmSync(privateFolder, { recursive: true });
  }
  fs.writeFileSync(lastImport, digest);
}

installNode();
importCredential();
