"""JAX and SciPy on one thread, for python.mjs. The first line in is a problem; each later one asks for a timed round."""

import base64
import json
import os
import sys
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", JAX_PLATFORMS="cpu")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
# XLA keeps a pool of threads whatever its flags say.
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import numpy as np
from scipy import optimize

jax.config.update("jax_enable_x64", True)


def decode(text):
    return np.frombuffer(base64.b64decode(text))


problem = json.loads(input())
sizes = problem["sizes"]
data = [problem["data"][part] for part in ("inputs", "targets")]
data = [jax.numpy.asarray(decode(part["values"]).reshape(part["rows"], -1)) for part in data]


def residuals(weights, values, targets):
    for at, (fan_in, units) in enumerate(zip(sizes, sizes[1:])):
        layer, weights = jax.numpy.split(weights, [units * (fan_in + 1)])
        layer = layer.reshape(units, fan_in + 1)
        values = values @ layer[:, :-1].T + layer[:, -1]
        if at < len(sizes) - 2:
            values = jax.nn.sigmoid(values)
    return (values - targets).ravel()


def error(*arguments):
    return (residuals(*arguments) ** 2).sum() / 2


def derivative(transform):
    compiled, weights = jax.jit(transform(error)), jax.numpy.asarray(decode(problem["weights"]))
    return lambda: [compiled(weights, *data).block_until_ready()]


class Done(Exception):
    """Carries the weights out of SciPy, which cannot stop at a given error."""


def fitter(solve, *functions):
    """SciPy gets compiled derivatives. Compiling them is not timed, so that it does not count against the cap."""
    starts = [decode(start) for start in problem["starts"]]
    compiled = [jax.jit(function) for function in functions]
    for function in compiled:
        function(starts[0], *data)

    def fit(start, deadline):
        def check(weights, value):
            if value <= problem["targetError"] or time.perf_counter() > deadline:
                raise Done(weights)

        try:
            return solve(start, check, *compiled).x
        except Done as done:
            return done.args[0]

    def run():
        deadline = time.perf_counter() + problem["capMs"] / 1000
        return [fit(start, deadline) for start in starts]

    return run


def bfgs(start, check, value_and_gradient):
    def objective(weights):
        value, gradient = map(np.asarray, value_and_gradient(weights, *data))
        check(weights, value)
        return value, gradient

    return optimize.minimize(objective, start, jac=True, method="BFGS", options={"gtol": 0, "maxiter": 10**6})


def least_squares(start, check, misfit, jacobian):
    def objective(weights):
        values = np.asarray(misfit(weights, *data))
        check(weights, values @ values / 2)
        return values

    slopes = lambda weights: np.asarray(jacobian(weights, *data))
    return optimize.least_squares(objective, start, slopes, ftol=None, xtol=1e-15, gtol=None, max_nfev=10**6)


def row_jacobians(weights, inputs, targets):
    rows = jax.vmap(jax.jacrev(residuals), (None, 0, 0))(weights, inputs, targets)
    return rows.reshape(-1, weights.size)


run = {
    "gradient": lambda: derivative(jax.grad),
    "hessian": lambda: derivative(jax.hessian),
    "bfgs": lambda: fitter(bfgs, jax.value_and_grad(error)),
    "least_squares": lambda: fitter(least_squares, residuals, row_jacobians),
}[problem["job"]]()


def timed(round_ms):
    start, calls = time.perf_counter(), 0
    while True:
        result, calls = run(), calls + 1
        spent = 1000 * (time.perf_counter() - start)
        if spent >= round_ms:
            return spent / calls, result


ms, arrays = timed(0)
result = [base64.b64encode(np.asarray(array).tobytes()).decode() for array in arrays]
print(json.dumps({"ms": ms, "result": result}), flush=True)
for line in sys.stdin:
    print(timed(float(line))[0], flush=True)
