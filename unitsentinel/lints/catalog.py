"""Every lint, by the code of its warning."""

from collections.abc import Callable, Iterator

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.codes import Code
from unitsentinel.lints import (
    absorbed,
    additions,
    computed_numbers,
    factors,
    hidden_scales,
    rates,
    suspicious_literals,
    undeclared_exits,
)
from unitsentinel.lints.context import Lint, LintContext
from unitsentinel.literals.inference import LiteralInference

LINTS: dict[Code, Callable[[LintContext], Iterator[Lint]]] = {
    codes.ROUNDED_CONVERSION: factors.rounded_conversion,
    codes.SUBSTANCE_FACTOR: factors.substance_factor,
    codes.SPARE_POWER_OF_TEN: factors.spare_power_of_ten,
    codes.NEEDLESS_CONVERSION: factors.needless_conversion,
    codes.NEEDLESS_OFFSET: additions.needless_offset,
    codes.ONE_WITH_A_UNIT: additions.one_with_a_unit,
    codes.MISSING_STEP: computed_numbers.missing_step,
    codes.ANGULAR_RATE_AS_HERTZ: rates.angular_rate_as_hertz,
    codes.HERTZ_AS_ANGULAR_RATE: rates.hertz_as_angular_rate,
    codes.HIDDEN_CONVERSION: hidden_scales.hidden_conversion,
    codes.NUMBER_IN_ANOTHER_UNIT: suspicious_literals.number_in_another_unit,
    codes.COUNT_WITH_A_UNIT: hidden_scales.count_with_a_unit,
    codes.NUMBER_IN_TWO_UNITS: absorbed.number_in_two_units,
    codes.DEFAULT_WITH_A_UNIT: absorbed.default_with_a_unit,
    codes.NUMBER_WITH_AN_ODD_UNIT: absorbed.number_with_an_odd_unit,
    codes.MIXED_UNITS: undeclared_exits.mixed_units,
    codes.LEFTOVER_SCALE: undeclared_exits.leftover_scale,
}


def run_lints(inference: LiteralInference) -> list[Lint]:
    """Return the warnings about an inference that has verified, each of them once."""
    context = LintContext(inference)
    warnings = (warning for lint in LINTS.values() for warning in lint(context))
    return list({(lint.finding.place, lint.finding.claim): lint for lint in warnings}.values())
