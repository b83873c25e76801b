// Calls to a worker's functions, as promises. serve.ts is the other end.
import type { Answer, Functions, Progress } from "./serve.js";

type Pending = { resolve(value: never): void; reject(error: unknown): void };

export class Background<Api extends Functions> {
  onProgress?: (progress: Progress) => void;
  readonly #spawn: () => Worker;
  readonly #pending = new Map<number, Pending>();
  #worker: Worker | undefined;
  #calls = 0;

  constructor(spawn: () => Worker) {
    this.#spawn = spawn;
  }

  call<Name extends keyof Api>(name: Name, ...args: Parameters<Api[Name]>): Promise<Awaited<ReturnType<Api[Name]>>> {
    const id = this.#calls++;
    this.#worker ??= this.#start();
    this.#worker.postMessage({ id, name, args });
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  /** Ends the worker at once, whatever it is doing. The next call starts a new one, which remembers nothing. */
  end(reason: Error = new DOMException("stopped", "AbortError")): void {
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#pending.values()) reject(reason);
    this.#pending.clear();
  }

  #start(): Worker {
    const worker = this.#spawn();
    worker.onerror = ({ message }) => this.end(new Error(`the worker failed: ${message ?? "it could not be loaded"}`));
    worker.onmessage = ({ data }: MessageEvent<Answer>) => {
      if ("progress" in data) return this.onProgress?.(data.progress);
      const pending = this.#pending.get(data.id);
      this.#pending.delete(data.id);
      if ("error" in data) pending?.reject(Object.assign(new Error(), data.error));
      else pending?.resolve(data.value as never);
    };
    return worker;
  }
}
