"""The network, as C."""

import itertools

import attrs

from harness.deployed import Deployed
from harness.export.literals import integer
from harness.export.tables import Tables
from harness.fixed.functions import exp_tables

_COMMON = """#define ONE INT32_C(65536)

typedef enum { IDENTITY, RELU, SIGMOID, TANH } activation;

static int32_t saturate(int64_t value, uint32_t *faults)
{
    if (value > INT32_MAX) {
        *faults |= MODEL_OVERFLOW;
        return INT32_MAX;
    }
    if (value < INT32_MIN) {
        *faults |= MODEL_UNDERFLOW;
        return INT32_MIN;
    }
    return (int32_t)value;
}

/* Narrows a sum of products to Q16.16, rounding half to even. */
static int32_t narrow(int64_t sum, uint32_t *faults)
{
    sum += 32767 + (int64_t)((uint64_t)sum >> 16 & 1);
    return saturate(sum < 0 ? ~(~sum >> 16) : sum >> 16, faults);
}
"""
_CURVES = """/* A quotient of two that are not negative, rounded half to even. */
static int64_t rounded(int64_t numerator, int64_t denominator)
{
    const int64_t quotient = numerator / denominator;
    return quotient + (2 * (numerator % denominator) + quotient % 2 > denominator);
}

static int32_t curve(activation kind, int32_t value)
{
    const int64_t unit = INT64_C(1) << 24;
    const int64_t size = (value < 0 ? -(int64_t)value : value) * (kind == TANH ? 2 : 1);
    int64_t decay = 0, upper;
    if (size < 16 * ONE) {
        decay = (int64_t)exp_whole[size >> 16] * exp_coarse[size >> 8 & 255] * exp_fine[size & 255];
        decay = rounded(decay, INT64_C(1) << 36);
    }
    upper = rounded(ONE * (kind == TANH ? unit - decay : unit), unit + decay);
    return (int32_t)(value >= 0 ? upper : kind == TANH ? -upper : ONE - upper);
}
"""
_DOT = """static int32_t dot(const int32_t *x, const int32_t *w, uint32_t count, uint32_t *faults)
{
    int64_t sum = (int64_t)w[count] * ONE;
    for (; count >= 8; count -= 8, x += 8, w += 8) {
        sum += (int64_t)x[0] * w[0];
        sum += (int64_t)x[1] * w[1];
        sum += (int64_t)x[2] * w[2];
        sum += (int64_t)x[3] * w[3];
        sum += (int64_t)x[4] * w[4];
        sum += (int64_t)x[5] * w[5];
        sum += (int64_t)x[6] * w[6];
        sum += (int64_t)x[7] * w[7];
    }
    for (; count > 0; count--) {
        sum += (int64_t)*x++ * *w++;
    }
    return narrow(sum, faults);
}
"""
_WIDE_DOT = """/* Whole steps and fractions are summed apart, as the sum may pass 64 bits. */
static int32_t wide_dot(const int32_t *x, const int32_t *w, uint32_t count, uint32_t *faults)
{
    int64_t whole = w[count], part = 0;
    for (uint32_t at = 0; at < count; at++) {
        const int64_t product = (int64_t)x[at] * w[at];
        whole += product < 0 ? ~(~product >> 16) : product >> 16;
        part += (int64_t)((uint64_t)product & 0xFFFFu);
    }
    whole += part >> 16;
    return saturate(whole + (2 * (part & 0xFFFF) + (whole % 2 != 0) > ONE), faults);
}
"""
_AFTER = {"identity": "value", "relu": "value < 0 ? 0 : value"}


@attrs.frozen
class Network:
    source: str
    """It defines `saturate`, and `run(work, outputs)`, which returns the faults."""
    work: int
    inputs_at: int


def network(deployed: Deployed, tables: Tables) -> Network:
    sizes, helpers, steps = deployed.model.sizes, {_COMMON: None}, []
    places = [0, max(sizes[:-1:2])]
    if not {"sigmoid", "tanh"}.isdisjoint(deployed.activations):
        helpers[_CURVES] = None
        for name, table in exp_tables().items():
            tables.add_integers(f"exp_{name}", table)
    for at, (layer, after) in enumerate(
        zip(deployed.model.layers, deployed.activations, strict=True)
    ):
        rows = list(zip(*layer, strict=True))
        tables.add("int32_t", f"weights_{at}", map(integer, itertools.chain(*rows)), 4)
        is_wide = max(sum(map(abs, it)) for it in rows) >= 2**32 - 1
        helpers[_WIDE_DOT if is_wide else _DOT] = None
        target = "outputs" if at == len(sizes) - 2 else f"(work + {places[1 - at % 2]})"
        steps += [
            f"for (uint32_t at = 0; at < {len(rows)}; at++) {{",
            f"    const int32_t value = {'wide_' * is_wide}dot(work + {places[at % 2]}, "
            f"weights_{at} + at * {len(layer)}, {len(layer) - 1}, &faults);",
            f"    {target}[at] = {_AFTER.get(after, f'curve({after.upper()}, value)')};",
            "}",
        ]
    body = "\n    ".join(["uint32_t faults = 0;", *steps, "return faults;"])
    run = f"static uint32_t run(int32_t *work, int32_t *outputs)\n{{\n    {body}\n}}"
    work = places[1] + max(sizes[1:-1:2], default=0)
    return Network("\n".join([tables.take() + "\n", *helpers, run]), work, 0)
