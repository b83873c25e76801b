// The entry for those who serve the wasm themselves.
import { isStarted, start } from "./core.js";
import { fault } from "./errors.js";

export * from "./api.js";

/**
 * Loads the wasm, which the package exports as "mlp-retrain/mlp_retrain.wasm". Await it before any other call.
 * Once it has succeeded, further calls do nothing; after a failure it can be tried again.
 *
 * @param source A URL to fetch (a string or a `URL`), the file's bytes, or a compiled `WebAssembly.Module`.
 */
export async function init(source: string | object): Promise<void> {
  if (isStarted()) return;
  try {
    const loaded = typeof source === "string" || source instanceof URL ? await download(source) : source;
    start(loaded instanceof WebAssembly.Module ? loaded : await WebAssembly.compile(loaded as BufferSource));
  } catch (error) {
    throw fault("not-initialised", `init needs the URL, bytes or compiled module of mlp_retrain.wasm: ${error}`);
  }
}

async function download(url: string | URL): Promise<ArrayBuffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.arrayBuffer();
}
