import { core } from "./core.js";
import { fault } from "./errors.js";

/**
 * A portable file-name stem for each name, such as a unit's serial. Stems differ even where letter case is ignored:
 * `["A-1", "a-1", "../x"]` gives `["A-1", "a-1~2", "___x"]`.
 */
export function safeFileNames(names: string[]): string[] {
  if (!Array.isArray(names) || names.findIndex((name) => typeof name !== "string") >= 0) {
    throw fault("invalid-data", "names must be an array of strings");
  }
  return core().safe_file_names(names);
}
