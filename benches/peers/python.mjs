// The peers in Python. Each has a process of its own, and times itself.
import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";

const encode = (values) => Buffer.from(values.buffer, values.byteOffset, values.byteLength).toString("base64");
const decode = (text) => new Float64Array(Uint8Array.from(Buffer.from(text, "base64")).buffer);

function inPython(job, problem) {
  const script = join(import.meta.dirname, "native.py");
  // It ends when this process closes its input.
  const python = spawn(process.env.BENCH_PYTHON, [script], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: python.stdout })[Symbol.asyncIterator]();
  async function ask(request) {
    python.stdin.write(
      `${JSON.stringify(request, (_, value) => (value instanceof Float64Array ? encode(value) : value))}\n`,
    );
    const { value, done } = await lines.next();
    if (done) throw new Error(`${process.env.BENCH_PYTHON} ended; it needs jax and scipy`);
    return JSON.parse(value);
  }
  return {
    once: () => ask({ job, ...problem }),
    round: ask,
    read: (arrays) => (problem.starts ? arrays.map(decode) : decode(arrays[0])),
  };
}

const jobs = (names) =>
  Object.fromEntries(Object.entries(names).map(([job, name]) => [job, (problem) => inPython(name, problem)]));

export const PYTHON_PEERS = [
  { name: "native JAX", compiles: true, ...jobs({ gradient: "gradient", hessian: "hessian" }) },
  { name: "SciPy BFGS", precompiled: true, ...jobs({ fit: "bfgs" }) },
  { name: "SciPy least_squares", precompiled: true, ...jobs({ fit: "least_squares" }) },
];

/** The answer of calibrators.py to a `request`. It checks its copy of the `model` at the inputs of `data`. */
export function askCalibrators(job, model, data, request) {
  const probe = { inputs: data.inputs, targets: model.predict(data.inputs) };
  const script = join(import.meta.dirname, "calibrators.py");
  const input = JSON.stringify({ job, model, probe, ...request });
  return JSON.parse(execFileSync(process.env.BENCH_PYTHON, [script], { input, stdio: ["pipe", "pipe", "inherit"] }));
}
