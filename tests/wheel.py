"""The wheel example, built through the API."""

import unitsentinel as us

DIGEST = "139e3e3d99d64c3d9cde89e9e1f116f09452c3532eaaee2e0513c71a0f2ada3c"


def wheel(name="wheel-anomaly-verified", acceleration_unit="m/s^2"):
    b = us.Builder(name, dtype="float32", shape=["batch"])
    reference = b.input("acceleration-reference", "m/s^2")
    previous = b.input("previous-wheel-speed-kph", "km/h")
    period = b.input("sample-period-ms", "ms")
    speed = b.input("wheel-speed-kph", "km/h")
    delta = (speed - previous).named("speed-delta-kph", node="compute-speed-delta")
    delta = delta.to("m/s").named("speed-delta-si", node="normalize-speed-delta")
    period = period.to("s").named("sample-period-si", node="normalize-sample-period")
    acceleration = b.output(
        "acceleration-si", delta / period, acceleration_unit, node="derive-acceleration"
    )
    ratio = (acceleration / reference).named(
        "normalized-acceleration", node="normalize-acceleration"
    )
    b.output("anomaly-score", ratio.sigmoid(), "1", node="score-acceleration")
    return b.build()
