"""Formulas from textbooks: the expression, its units, its result, and a wrong unit for a symbol."""

from sympy import (
    Abs,
    Derivative,
    Eq,
    Function,
    Integral,
    Max,
    Min,
    Piecewise,
    Rational,
    asin,
    atan2,
    cos,
    exp,
    log,
    pi,
    sin,
    sqrt,
    symbols,
    tanh,
)

a, b, c, d, g, h, k, m, n, p, q, r, t, v, x, y = symbols("a b c d g h k m n p q r t v x y")
A, C, E, F, G, L, M, R, T, V = symbols("A C E F G L M R T V")
eps, lam, mu, rho, sigma, theta, omega = symbols("eps lam mu rho sigma theta omega")
T0, T1, p0 = symbols("T0 T1 p0")
u, f = Function("u"), Function("f")

FORMULAS = {
    "kinetic energy": (m * v**2 / 2, "m=kg, v=m/s", "J", "v=km/h"),
    "gravitation": (G * m * M / r**2, "G=N*m^2/kg^2, m=kg, M=kg, r=m", "N", "r=km"),
    "pendulum": (2 * pi * sqrt(L / g), "L=m, g=m/s^2", "s", "g=m/s"),
    "escape speed": (sqrt(2 * G * M / r), "G=m^3/(kg*s^2), M=kg, r=m", "m/s", "M=N"),
    "Kepler": (Eq(t**2, 4 * pi**2 * a**3 / mu), "t=s, a=km, mu=km^3/s^2", None, "a=m"),
    "free fall": (h + v * t - g * t**2 / 2, "h=ft, v=ft/s, t=s, g=ft/s^2", "ft", "g=m/s^2"),
    "projectile": (v**2 * sin(2 * theta) / g, "v=m/s, theta=rad, g=m/s^2", "m", "theta=deg"),
    "ideal gas": (Eq(p * V, n * R * T), "p=Pa, V=m^3, n=mol, R=J/(mol*K), T=K", "J", "T=degC"),
    "Stefan-Boltzmann": (
        sigma * A * (T**4 - T0**4),
        "sigma=W/(m^2*K^4), A=m^2, T=K, T0=K",
        "W",
        "T0=degC",
    ),
    "Arrhenius": (A * exp(-E / (R * T)), "A=1/s, E=J/mol, R=J/(mol*K), T=K", "Hz", "E=kJ/mol"),
    "Planck": (
        2 * h * c**2 / lam**5 / (exp(h * c / (lam * k * T)) - 1),
        "h=J*s, c=m/s, lam=m, k=J/K, T=K",
        "W/m^3",
        "lam=nm",
    ),
    "Carnot": (1 - T0 / T1, "T0=K, T1=K", "1", "T0=degC"),
    "sensible heat": (m * c * (T1 - T0), "m=kg, c=kJ/(kg*K), T1=degC, T0=degC", "kJ", "T0=K"),
    "cooling": (
        T0 + (T1 - T0) * exp(-k * t),
        "T0=degF, T1=degF, k=1/min, t=min",
        "degF",
        "t=s",
    ),
    "barometric": (
        p0 * exp(-M * g * h / (R * T)),
        "p0=hPa, M=kg/mol, g=m/s^2, h=m, R=J/(mol*K), T=K",
        "hPa",
        "M=g/mol",
    ),
    "Bernoulli": (
        p + rho * v**2 / 2 + rho * g * h,
        "p=Pa, rho=kg/m^3, v=m/s, g=m/s^2, h=m",
        "Pa",
        "p=bar",
    ),
    "Reynolds": (rho * v * L / mu, "rho=kg/m^3, v=m/s, L=m, mu=Pa*s", "1", "mu=cP"),
    "drag": (-rho * C * A * v * Abs(v) / 2, "rho=kg/m^3, C=1, A=m^2, v=m/s", "N", "A=m"),
    "water waves": (sqrt(g * k * tanh(k * h)), "g=m/s^2, k=1/m, h=m", "rad/s", "h=cm"),
    "Coulomb": (q**2 / (4 * pi * eps * r**2), "q=coulomb, eps=F/m, r=m", "N", "q=A"),
    "resonance": (1 / (2 * pi * sqrt(L * C)), "L=mH, C=mF", "kHz", "C=uF"),
    "Lorentz": (1 / sqrt(1 - v**2 / c**2), "v=km/s, c=km/s", "1", "c=m/s"),
    "Snell": (asin(n * sin(theta)), "n=1, theta=rad", "rad", "n=m"),
    "Nernst": (
        E - R * T / (n * F) * log(q),
        "E=V, R=J/(mol*K), T=K, n=1, F=coulomb/mol, q=1",
        "V",
        "q=mol/L",
    ),
    "Michaelis-Menten": (V * c / (k + c), "V=umol/min, c=mmol/L, k=mmol/L", "umol/min", "k=umol/L"),
    "Manning": (
        R ** Rational(2, 3) * sqrt(q) / n,
        "R=m, q=1, n=s/m^(1/3)",
        "m/s",
        "R=ft",
    ),
    "bearing": (atan2(y, x), "x=km, y=km", "rad", "y=mile"),
    "clipped force": (Max(-F, Min(F, k * x)), "F=kN, k=kN/mm, x=mm", "kN", "x=m"),
    "turbine": (
        Piecewise((0, v < a), (rho * A * v**3 / 2, v < b), (p, True)),
        "v=m/s, a=m/s, b=m/s, rho=kg/m^3, A=m^2, p=W",
        "W",
        "b=knot",
    ),
    "oscillator": (
        Eq(m * u(t).diff(t, 2) + c * u(t).diff(t) + k * u(t), F * cos(omega * t)),
        "m=kg, u=m, t=s, c=N*s/m, k=N/m, F=N, omega=rad/s",
        "N",
        "omega=rpm",
    ),
    "heat equation": (
        Eq(Derivative(u(x, t), t), a * Derivative(u(x, t), x, 2)),
        "u=degC, x=m, t=s, a=m^2/s",
        "K/s",
        "a=m/s",
    ),
    "work": (Integral(f(x), (x, 0, d)), "f=N, x=m, d=m", "J", "d=mm"),
}


def units(text):
    return dict(pair.split("=") for pair in text.split(", "))
