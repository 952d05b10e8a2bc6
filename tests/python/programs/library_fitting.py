"""Losses, covariances, phases, roots and integrals."""

from typing import Annotated

import numpy as np
import torch
from scipy import integrate, optimize

from .units import G, Km, M, Metres, Mps, S, Seconds

Area = Annotated[float, "m^2"]


def ok_losses(x: Metres, y: Metres, knee: M) -> tuple[Area, Area, M]:
    huber = torch.nn.functional.huber_loss(x, y, delta=knee)
    return torch.nn.MSELoss(reduction="sum")(x, y), huber, torch.nn.SmoothL1Loss(beta=0.5)(x, y)


def bad_loss(x: Metres, y: Km):
    return torch.nn.MSELoss()(x, y)  # error: [scale]


def bad_threshold(x: Metres, y: Metres, knee: Km):
    return torch.nn.HuberLoss(delta=knee)(x, y)  # error: [scale]


def ok_covariances(x: Metres, t: Seconds) -> Mps:
    matrix = np.cov(x, t)
    return matrix[0, 1] / matrix[1][1]


def bad_covariances(x: Metres, t: Seconds) -> Mps:
    return np.cov(x, t)[0, 1] / np.cov(x)  # error: [dimension]


def ok_phase(x: Metres) -> tuple[Annotated[float, "deg"], Annotated[float, "rad"]]:
    return np.angle(np.fft.rfft(x), deg=True), np.angle(x)


def bad_phase(x: Metres) -> Annotated[float, "deg"]:
    return np.angle(x)  # error: [scale]


def ok_root(height: M, latest: S) -> S:
    return optimize.brentq(lambda t, h: h - G * t**2 / 2, 0, latest, args=(height,), xtol=1e-9)


def bad_root(height: Km) -> S:
    return optimize.newton(lambda t: height - G * t**2 / 2, 1.0)  # error: [scale]


def ok_integral(end: S) -> Mps:
    return integrate.quad(lambda t: G, 0, end)[0]


def bad_integral(end: S) -> Mps:
    return integrate.quad(lambda t: G * t, 0, end)[0]  # error: [dimension]
