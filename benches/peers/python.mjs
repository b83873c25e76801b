// The native peers, each in a Python process that times itself when its turn comes.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const encode = (values) => Buffer.from(values.buffer, values.byteOffset, values.byteLength).toString("base64");
const decode = (text) => new Float64Array(Uint8Array.from(Buffer.from(text, "base64")).buffer);

function inPython(job, problem) {
  const script = fileURLToPath(new URL("native.py", import.meta.url));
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
