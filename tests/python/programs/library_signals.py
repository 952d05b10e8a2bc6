"""scipy's filters, peaks, interpolators and statistics."""

from typing import Annotated

from scipy import interpolate, ndimage, signal, stats

from .units import Km, M, Metres, Mps, One, S, Seconds

Hz = Annotated[float, "Hz"]
Khz = Annotated[float, "kHz"]
Ms = Annotated[float, "ms"]


def ok_filtered(x: Metres, cut: Hz, rate: Khz) -> Metres:
    b, a = signal.butter(4, cut / (0.5 * rate * 1000), "low", analog=False)
    return signal.filtfilt(b, a, x)


def bad_cut_off_in_hertz(x: Metres, cut: Hz) -> Metres:
    return signal.sosfilt(signal.butter(4, cut, output="sos"), x)  # error: [dimension]


def bad_rate(cut: Hz, rate: Khz):
    return signal.butter(4, [cut, 2 * cut], fs=rate)  # error: [scale]


def unk_coefficients_with_a_unit(x: Metres, dt: S) -> Metres:
    return signal.lfilter([dt], [1, -1], x)  # unknown: [unsupported-operation]


def ok_smoothed(x: Metres) -> Metres:
    return ndimage.gaussian_filter1d(signal.savgol_filter(x, 11, 2), sigma=2)


def bad_width(x: Metres, width: S) -> Metres:
    return ndimage.gaussian_filter1d(x, width)  # error: [dimension]


def ok_derivative(x: Metres, dt: S) -> Mps:
    return signal.savgol_filter(x, 11, 2, deriv=1, delta=dt)


def ok_peaks(x: Metres, low: M, gap: S, rate: Hz) -> Seconds:
    return signal.find_peaks(x, height=low, distance=gap * rate)[0] / rate


def bad_prominence(x: Metres, low: Km):
    return signal.find_peaks(x, prominence=low)[0]  # error: [scale]


def ok_interpolated(t: Seconds, x: Metres, at: Ms, last: M) -> M:
    return interpolate.interp1d(t, x, kind="cubic", fill_value=last)(at / 1000)


def bad_interpolated(t: Seconds, x: Metres, at: Ms) -> M:
    return interpolate.CubicSpline(t, x)(at)  # error: [scale]


def ok_statistics(t: Seconds, x: Metres) -> tuple[Mps, One]:
    slope, _, r, *_ = stats.linregress(t, x)
    return slope, r * stats.zscore(x)
