// Timing, in Node and in a browser. All times are in milliseconds a call.

/** A first call this slow is its own best: warming up would add little to it. */
const SLOW_MS = 2000;
const ROUND_MS = 25;

export async function timeOnce(run) {
  const start = performance.now();
  let result = run();
  if (result instanceof Promise) result = await result;
  return { ms: performance.now() - start, result };
}

/** Holds each result, so that no compiler can drop the work. */
export let lastResult;

/** The mean over one round of at least `roundMs`. */
export async function timeRound(run, roundMs) {
  const start = performance.now();
  let calls = 0;
  for (let batch = 1; performance.now() - start < roundMs; batch *= 2) {
    for (let call = 0; call < batch; call++) {
      lastResult = run();
      if (lastResult instanceof Promise) await lastResult;
    }
    calls += batch;
  }
  return (performance.now() - start) / calls;
}

/** The first call and its result, and the best of a few short rounds, of which none begins after `budgetMs`. */
export async function time(run, { rounds = 3, roundMs = 10, budgetMs = 300 } = {}) {
  const { ms: first, result } = await timeOnce(run);
  const start = performance.now();
  let ms = first;
  for (let round = 0; round < rounds && first < SLOW_MS && performance.now() - start < budgetMs; round++) {
    ms = Math.min(ms, await timeRound(run, roundMs));
  }
  return { first, ms, result };
}

async function firstCall(rival) {
  try {
    const { run, read = (answer) => answer, ...remote } = await rival.start();
    const { once = () => timeOnce(run), round = (roundMs) => timeRound(run, roundMs) } = remote;
    const { ms, result } = await once();
    return { first: ms, answer: await read(result), round };
  } catch (error) {
    return {
      failure: `fails with \`${String(error.message ?? error)
        .split("\n")[0]
        .slice(0, 80)}\``,
    };
  }
}

/**
 * Times rivals in alternating rounds, and keeps the best of each. `rival.start()` gives `{ run, read }`, where `read`
 * turns a result into numbers; a rival in another thread or process gives `once` and `round` instead of `run`.
 * `objection(answer, rival, ms)` says what is wrong with an answer, if anything. Such a rival is not timed.
 */
export async function race(rivals, objection) {
  const [results, running] = [[], []];
  for (const rival of rivals) {
    const result = { name: rival.name, float32: rival.float32, note: rival.skip };
    results.push(result);
    if (rival.skip) continue;
    const { first, answer, round, failure } = await firstCall(rival);
    result.note = failure ?? objection(answer, rival, first);
    if (result.note) continue;
    const isSlow = first > SLOW_MS && !rival.compiles;
    // A browser's clock can round a short first call down to nothing.
    Object.assign(result, { first: rival.precompiled ? undefined : first, ms: first > ROUND_MS ? first : Infinity });
    if (!isSlow) running.push({ result, round, spent: 0 });
  }
  for (let count = 0; count < 8; count++) {
    for (const runner of running.filter(({ spent }) => spent < SLOW_MS / 2)) {
      const { ms: spent, result: ms } = await timeOnce(() => runner.round(ROUND_MS));
      runner.spent += spent;
      runner.result.ms = Math.min(runner.result.ms, ms);
    }
  }
  return results;
}
