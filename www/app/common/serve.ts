// A worker's end of background.ts.
import type { RetrainError } from "mlp-retrain";
import { loadLibrary } from "./library.js";

export type Functions = Record<string, (...args: never[]) => unknown>;
export type Progress = { kind?: string; label: string; share?: number };
export type Answer =
  | { progress: Progress }
  | { id: number; value: unknown }
  | { id: number; error: { name: string; message: string; code?: string } };

const answer = (message: Answer) => postMessage(message);

export const report = (progress: Progress) => answer({ progress });

export function serve(functions: Functions): void {
  const loading = loadLibrary();
  self.onmessage = async ({ data: { id, name, args } }: MessageEvent<{ id: number; name: string; args: never[] }>) => {
    try {
      await loading;
      answer({ id, value: await functions[name](...args) });
    } catch (error) {
      const { name, message, code } = error as RetrainError;
      answer({ id, error: { name, message, code } });
    }
  };
}
