"""The functions of `fixed.elementary` in C. Each function here defines one and returns its name."""

from harness.fixed import elementary
from harness.fixed.functions import LN2
from harness.ops import c_helpers
from harness.ops.base import Code

_EXP = """\
/* e to a Q16.16 number, with so many fraction bits. The result must be below 2^31. */
static int32_t fixed_exp(int64_t x, uint32_t bits)
{{
    if (x < {least}) {{
        return 0;
    }}
    const uint64_t power = (uint64_t)(x * INT64_C({log2_e}) + (INT64_C(64) << 56));
    const uint32_t base = {powers}[power >> 52 & 15], rest = (uint32_t)(power >> 24) & 0xFFFFFFFu;
    uint32_t growth = 0;
    for (uint32_t at = 0; at < 5; at++) {{
        growth = (uint32_t)((uint64_t)(growth + {series}[at]) * rest >> 32);
    }}
    const uint64_t mantissa = base + ((uint64_t)base * growth >> 32);
    return (int32_t){shifted}((int64_t)mantissa, 95 - bits - (uint32_t)(power >> 56));
}}"""

_LOG = """\
/* The logarithm of a positive number with so many fraction bits, in Q16.16. */
static int32_t fixed_log(uint64_t number, int32_t bits)
{{
    int32_t result = 63 - bits;
    for (; !(number >> 63); number <<= 1) {{
        result--;
    }}
    uint32_t mantissa = (uint32_t)(number >> 32);
    for (uint32_t at = 0; at < {steps}; at++) {{
        const uint64_t square = (uint64_t)mantissa * mantissa;
        result = 2 * result + (int32_t)(square >> 63);
        mantissa = (uint32_t)(square >> 63 ? square >> 32 : square >> 31);
    }}
    return (int32_t){shifted}(result * INT64_C({ln_2}), {steps} + 16);
}}"""

_SQRT = """\
/* The largest whole number whose square is at most this one. */
static uint32_t whole_sqrt(uint64_t number)
{
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 62; bit; bit >>= 2) {
        const uint64_t trial = root + bit;
        root >>= 1;
        if (number >= trial) {
            number -= trial;
            root += bit;
        }
    }
    return (uint32_t)root;
}"""


def exp(code: Code) -> str:
    """Define `int32_t fixed_exp(int64_t x, uint32_t bits)`."""
    source = _EXP.format(
        least=elementary.LEAST_EXPONENT,
        log2_e=elementary.LOG2_E,
        powers=code.table(elementary.POWERS, "uint32_t"),
        series=code.table(elementary.SERIES, "uint32_t"),
        shifted=c_helpers.shifted(code),
    )
    code.helper(source)
    return "fixed_exp"


def log(code: Code) -> str:
    """Define `int32_t fixed_log(uint64_t number, int32_t bits)`."""
    shifted = c_helpers.shifted(code)
    code.helper(_LOG.format(steps=elementary.LOG_BITS, ln_2=LN2, shifted=shifted))
    return "fixed_log"


def sqrt(code: Code) -> str:
    """Define `uint32_t whole_sqrt(uint64_t number)`."""
    code.helper(_SQRT)
    return "whole_sqrt"
