"""C functions that several operators share. Each function here defines one and returns its name."""

from harness.fixed.functions import exp_tables
from harness.ops.base import Code

_SATURATE = """\
static int32_t saturate(int64_t value, uint32_t *faults)
{
    if (value >= INT32_MIN && value <= INT32_MAX) {
        return (int32_t)value;
    }
    *faults |= value > 0 ? 1u : 2u;
    return value > 0 ? INT32_MAX : INT32_MIN;
}"""

_SHIFTED = """\
/* value / 2^bits, rounded half to even, for 1 to 62 bits. No negative number is shifted. */
static int64_t shifted(int64_t value, uint32_t bits)
{
    const int64_t whole = value < 0 ? -1 - ((-1 - value) >> bits) : value >> bits;
    const uint64_t half = UINT64_C(1) << (bits - 1), part = (uint64_t)value & (2 * half - 1);
    return whole + (part + ((uint64_t)whole & 1) > half);
}"""

_NARROW = """\
/* value / 2^{bits}, rounded half to even and then saturated. */
static int32_t narrow_{bits}(int64_t value, uint32_t *faults)
{{
    const int64_t whole = value < 0 ? ~(~value >> {bits}) : value >> {bits};
    const uint64_t part = (uint64_t)value & {mask:#x}u;
    return saturate(whole + (part + ((uint64_t)whole & 1) > {half:#x}u), faults);
}}"""

# A compiler that optimises for size unrolls nothing, and a loop's turn costs as much as a product.
_DOT = """\
static int64_t dot(const int32_t *x, const int32_t *weights, uint32_t count, int64_t sum)
{
    const int32_t *const end = x + count;
    for (const int32_t *const last = end - count % 8; x != last; x += 8, weights += 8) {
        sum += (int64_t)x[0] * weights[0];
        sum += (int64_t)x[1] * weights[1];
        sum += (int64_t)x[2] * weights[2];
        sum += (int64_t)x[3] * weights[3];
        sum += (int64_t)x[4] * weights[4];
        sum += (int64_t)x[5] * weights[5];
        sum += (int64_t)x[6] * weights[6];
        sum += (int64_t)x[7] * weights[7];
    }
    while (x != end) {
        sum += (int64_t)*x++ * *weights++;
    }
    return sum;
}"""

_WIDE_DOT = """\
/* Whole steps and their fractions are summed apart, as the products' sum may pass 64 bits. */
static int64_t wide_dot(const int32_t *x, const int32_t *weights, uint32_t count, int32_t bias)
{
    int64_t whole = bias, part = 0;
    for (uint32_t at = 0; at < count; at++) {
        const int64_t product = (int64_t)x[at] * weights[at];
        whole += product / 65536;
        part += product % 65536;
    }
    return whole - whole % 2 + shifted(part + whole % 2 * 65536, 16);
}"""

_ROUNDED = """\
/* A quotient of two that are not negative, rounded half to even. */
static int64_t rounded(int64_t numerator, int64_t denominator)
{
    const int64_t quotient = numerator / denominator;
    return quotient + (2 * (numerator % denominator) + quotient % 2 > denominator);
}"""

_AVERAGE = """\
/* A mean that fits 32 bits, rounded half to even. Most sums need no slow 64-bit division. */
static int32_t average(int64_t sum, int32_t count)
{
    const uint64_t size = (uint64_t)(sum < 0 ? -sum : sum);
    const uint32_t divisor = (uint32_t)count;
    const uint32_t whole = size >> 32 ? (uint32_t)(size / divisor) : (uint32_t)size / divisor;
    const uint32_t rest = (uint32_t)size - whole * divisor;
    const int64_t mean = whole + (2 * rest + (whole & 1) > divisor);
    return (int32_t)(sum < 0 ? -mean : mean);
}"""

_EXP_MINUS = """\
/* e to the minus a Q16.16 number that is not negative, with 24 fraction bits. */
static int64_t exp_minus(int64_t x)
{{
    if (x >= 16 * INT64_C(65536)) {{
        return 0;
    }}
    return shifted((int64_t){whole}[x >> 16] * {coarse}[x >> 8 & 255] * {fine}[x & 255], 36);
}}"""


def saturate(code: Code) -> str:
    """Define `int32_t saturate(int64_t value, uint32_t *faults)`."""
    code.helper(_SATURATE)
    return "saturate"


def shifted(code: Code) -> str:
    """Define `int64_t shifted(int64_t value, uint32_t bits)`."""
    code.helper(_SHIFTED)
    return "shifted"


def narrowed(code: Code, value: str, bits: int) -> str:
    """Return the C expression for `Arithmetic.shift` of an `int64_t`."""
    saturate(code)
    code.helper(_NARROW.format(bits=bits, mask=2**bits - 1, half=2 ** (bits - 1)))
    return f"narrow_{bits}({value}, faults)"


def dot(code: Code) -> str:
    """Define `int64_t dot(const int32_t *x, const int32_t *weights, uint32_t count, int64_t sum)`.

    It adds the products to the sum, which the caller must have proved to stay within 64 bits.
    """
    code.helper(_DOT)
    return "dot"


def wide_dot(code: Code) -> str:
    """Define `wide_dot`, which is like `dot` for any Q16.16 weights, and rounds to Q16.16."""
    shifted(code)
    code.helper(_WIDE_DOT)
    return "wide_dot"


def rounded(code: Code) -> str:
    """Define `int64_t rounded(int64_t numerator, int64_t denominator)`."""
    code.helper(_ROUNDED)
    return "rounded"


def averaged(code: Code, total: str, count: int | str) -> str:
    """Return the C expression for the rounded mean of `count` 32-bit numbers, given their sum."""
    code.helper(_AVERAGE)
    return f"average({total}, {count})"


def exp_minus(code: Code) -> str:
    """Define `int64_t exp_minus(int64_t x)`."""
    shifted(code)
    code.helper(_EXP_MINUS.format(**{name: code.table(it) for name, it in exp_tables().items()}))
    return "exp_minus"
