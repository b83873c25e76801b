// The package keeps its wasm instances to itself, so they are caught as they start. Import this before the package.

/** The exports of each instance so far. */
export const instances = [];

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    instances.push(instance.exports);
    return instance;
  },
});

/** For each instance, the bytes of its memory and the places in its table of JavaScript values. */
export const wasmSizes = () =>
  instances.map((exports) => [exports.memory.buffer.byteLength, exports.__wbindgen_externrefs.length]);
