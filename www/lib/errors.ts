/** What kind of request was refused. */
export type ErrorCode =
  | "invalid-data"
  | "invalid-option"
  | "invalid-network"
  | "invalid-table"
  | "invalid-file"
  | "newer-version"
  | "encoding"
  | "limit"
  | "numerical"
  | "disposed"
  | "not-initialised";

/** What every refused request throws. The module stays usable afterwards. */
export interface RetrainError extends Error {
  code: ErrorCode;
}

export function fault(code: ErrorCode, message: string): RetrainError {
  return Object.assign(new Error(message), { code });
}
