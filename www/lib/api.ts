// The public names, which every entry but the plots exports.
export type { ErrorCode, RetrainError } from "./errors.js";
export type { Dataset, Matrix, Rows } from "./types.js";
