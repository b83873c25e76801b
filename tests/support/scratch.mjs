// Folders outside the checkout.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** An empty folder that goes when `scope` ends: a test's context, or `{ after }` for a whole file. */
export function scratch(scope) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mlp-retrain-")));
  scope.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
