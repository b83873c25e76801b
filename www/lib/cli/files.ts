// Writing that leaves no file half-written, and replaces none unasked.
import { existsSync, linkSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fault } from "../errors.js";

/** A path and what goes there. With no content, whatever an earlier run wrote there goes. */
export type Output = [path: string, content: string | Uint8Array | undefined];

const exists = (path: string) => fault("invalid-option", `${path} exists; add --force to replace it`);

/** Worth calling before a long job as well. */
export function checkWritable(paths: string[], force: boolean | undefined): void {
  const seen = new Set<string>();
  for (const path of paths) {
    if (seen.has(resolve(path))) throw fault("invalid-option", `two results cannot both go to ${path}`);
    seen.add(resolve(path));
    const found = lstatSync(resolve(path), { throwIfNoEntry: false });
    if (found && !found.isFile()) throw fault("invalid-option", `"${path}" exists, and is not a plain file`);
    if (found && !force) throw exists(path);
  }
}

/** Writes every file under a passing name first, so that a full disk changes nothing. Returns the paths written. */
export function writeAll(outputs: Output[], force: boolean | undefined): string[] {
  checkWritable(
    outputs.map(([path]) => path),
    force,
  );
  // With a listener, a signal waits until this synchronous work is done.
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.kill(process.pid, signal));
  const drafts = new Map<string, string>();
  try {
    for (const [path, content] of outputs) {
      if (content === undefined) continue;
      mkdirSync(dirname(path), { recursive: true });
      const draft = join(dirname(path), `.mlp-retrain-${crypto.randomUUID()}`);
      drafts.set(path, draft);
      writeFileSync(draft, content, { flush: true });
    }
    for (const [path] of outputs) {
      const draft = drafts.get(path);
      if (draft !== undefined) (force ? renameSync : placeNew)(draft, path);
      else if (force) rmSync(path, { force: true });
    }
  } finally {
    for (const draft of drafts.values()) rmSync(draft, { force: true });
  }
  return [...drafts.keys()];
}

/** A link, unlike a rename, fails if another station got there first. But FAT and some shares have no links. */
function placeNew(draft: string, path: string): void {
  try {
    linkSync(draft, path);
  } catch {
    if (existsSync(path)) throw exists(path);
    renameSync(draft, path);
  }
}
