"""Analyses that use xarray."""

from typing import Annotated

import numpy as np
import pandas as pd
import xarray as xr

Ocean = Annotated[xr.Dataset, {"temp": "degC", "u": "m/s"}, {"depth": "m", "lat": "deg"}]
Flat = Annotated[xr.Dataset, {"x": "m", "t": "s"}]
Profile = Annotated[xr.DataArray, "m/s", {"depth": "m"}]
Deep = Annotated[xr.DataArray, "m/s", {"depth": "km"}]
Celsius = Annotated[xr.DataArray, "degC"]
Mps = Annotated[xr.DataArray, "m/s"]
Hertz = Annotated[xr.DataArray, "1/s"]
M = Annotated[float, "m"]
Km = Annotated[float, "km"]


def ok_area_mean(ds: Ocean) -> Celsius:
    weights = np.cos(np.deg2rad(ds.lat))
    return ds.temp.sel(time=slice("2000", "2010")).weighted(weights).mean(("lat", "lon"))


def bad_weights(ds: Ocean) -> Celsius:
    return ds["temp"].weighted(np.cos(ds["lat"])).mean("lat")  # error: [scale]


def ok_anomaly(ds: Ocean) -> Annotated[xr.DataArray, "delta_degC"]:
    months = ds.temp.groupby("time.month")
    return (months - months.mean("time")).rolling(time=3, center=True).mean()


def ok_transport(ds: Ocean, bottom: Km) -> Annotated[xr.DataArray, "m^2/s"]:
    return ds.u.sel(depth=slice(0, bottom * 1000)).fillna(0).integrate("depth")


def bad_sum_for_an_integral(ds: Ocean) -> Annotated[xr.DataArray, "m^2/s"]:
    return ds.u.sum("depth")  # error: [dimension]


def bad_label(ds: Ocean, level: Km) -> Celsius:
    return ds.sel(depth=level, method="nearest").temp  # error: [scale]


def bad_label_in_a_dict(u: Profile, level: Km) -> Mps:
    return u.loc[{"depth": level}]  # error: [scale]


def bad_position(u: Profile, level: M) -> Mps:
    return u.isel(depth=level)  # error: [dimension]


def unk_undeclared_coordinate(u: Mps, level: M) -> Mps:
    return u.interp(depth=level)  # unknown: [undeclared-index]


def ok_shear(u: Profile) -> Hertz:
    return np.abs(u).differentiate("depth").max()


def bad_shear(u: Deep) -> Hertz:
    return u.differentiate("depth")  # error: [scale]


def ok_coordinate_converted(u: Deep) -> Profile:
    return u.assign_coords(depth=u.depth * 1000)


def bad_coordinate_returned(u: Deep) -> Profile:
    return u * 2  # error: [scale]


def bad_coordinate_passed(u: Deep) -> Hertz:
    return ok_shear(u)  # error: [scale]


def ok_coordinate_stored(u: Deep) -> Hertz:
    u = u.copy()
    u["depth"] = u["depth"] * 1000
    return u.differentiate("depth")


def unk_coordinate_of_the_caller(u: Deep) -> Hertz:
    u.coords["depth"] = u.depth * 1000  # unknown: [unmodelled-statement]
    return u.differentiate("depth")


def bad_coordinate_changed_in_place(ds: Ocean) -> None:
    ds["depth"] = ds["depth"] / 1000  # error: [changed-in-place]


def ok_coordinate_of_a_copy(ds: Ocean) -> Annotated[xr.DataArray, "m/s/km"]:
    ds = ds.copy()
    ds["depth"] = ds["depth"] / 1000
    return ds.u.differentiate("depth")


def bad_aligned(model: Profile, seen: Deep) -> Mps:
    return model - seen  # error: [scale]


def bad_interpolated_like(model: Profile, seen: Deep) -> Mps:
    return model.interp_like(seen)  # error: [scale]


def bad_aligned_by_numpy(model: Profile, seen: Deep) -> Mps:
    return np.maximum(model, seen)  # error: [scale]


def ok_nothing_to_align(model: Profile, seen: Deep) -> tuple[Mps, Mps, Mps]:
    means = model.mean("depth") - seen.mean("depth")
    return means, model - seen.values, model.isel(depth=0) - seen.isel(depth=0)


def bad_view_changed(ds: Ocean) -> None:
    top = ds.u.isel(depth=0)
    top *= top  # error: [dimension]


def bad_values_changed(u: Profile) -> None:
    u.values[:] = u.values**2  # error: [dimension]


def ok_variables_scaled(ds: Ocean) -> Annotated[xr.Dataset, {"u": "cm/s"}, {"depth": "m"}]:
    return ds[["u"]] * 100


def ok_flat(ds: Flat) -> Mps:
    return ds["x"].differentiate("t")


def bad_flat(ds: Flat) -> Annotated[xr.DataArray, "km"]:
    return ds.mean("t").x  # error: [scale]


def unk_may_be_a_coordinate(ds: Flat) -> Annotated[xr.DataArray, "ms"]:
    return (ds * 1000).t  # unknown: [undeclared-index]


def unk_may_be_aligned(a: Flat, b: Annotated[xr.Dataset, {"x": "m", "t": "ms"}]) -> M:
    return (a.x - b.x).max().item()  # unknown: [undeclared-index]


def ok_variables_in_other_units(a: Flat, b: Annotated[xr.Dataset, {"x": "km", "t": "s"}]) -> M:
    return float((a.x - b.x * 1000).max())


def ok_dates(power: Annotated[xr.DataArray, "kW"]) -> Annotated[xr.DataArray, "kW*h"]:
    return power.resample(time="1h").mean().integrate("time", datetime_unit="h")


def bad_dates(power: Annotated[xr.DataArray, "kW"]) -> Annotated[xr.DataArray, "kW*h"]:
    return power.integrate("time", datetime_unit="s")  # error: [scale]


def ok_made(u: Annotated[np.ndarray, "m/s"], z: Annotated[np.ndarray, "m"]) -> Profile:
    ds = xr.Dataset({"u": (("depth",), u, {"units": "m s-1"})}, coords={"depth": z})
    ds["speed"] = abs(ds.u)
    ds.speed.attrs["long_name"] = "speed"
    return ds.speed


def bad_chosen(ds: Ocean, floor: Annotated[float, "cm/s"]) -> Mps:
    return xr.where(ds.temp > 0, ds.u, floor)  # error: [scale]


def ok_depth_of_the_fastest(u: Profile) -> M:
    return u.idxmax("depth").max().item()


def ok_on_each_level(ds: Ocean) -> Mps:
    return xr.concat([ds.u.isel(depth=at) for at in range(ds.sizes["depth"])], "level").mean()


def unk_method_without_a_rule(u: Profile) -> Mps:
    return u.polyfit("depth", 1)  # unknown: [unsupported-operation]


def unk_coordinate_by_branch(u: Profile, other: Mps, is_own: bool) -> Hertz:
    return (u if is_own else other).differentiate("depth")  # unknown: [undeclared-index]


def ok_each_group(ds: Ocean) -> list[Mps]:
    return [part.u.max("time") for _, part in ds.groupby("time.year")]


def ok_stacked_by_numpy(ds: Ocean, u: Deep) -> Annotated[np.ndarray, "m/s"]:
    return np.stack([u, u]).sum(axis=0, keepdims=True) + np.asarray(ds.u).reshape(-1)[0]


def bad_changed_through_numpy(u: Profile) -> None:
    bare = np.asarray(u)
    bare *= bare  # error: [dimension]


def bad_summed_in_pandas(ds: Ocean) -> Mps:
    # error: [dimension]
    return pd.DataFrame({"u": ds.u.isel(time=0, lon=0, lat=0), "z": ds.depth}).sum(axis=1)


def bad_aligned_in_a_dataset(model: Profile, seen: Deep) -> Mps:
    return xr.Dataset({"model": model, "seen": seen}).model  # error: [scale]


def bad_aligned_after_functions(model: Profile, seen: Deep) -> Mps:
    return model + np.cumsum(abs(seen), axis=0)  # error: [scale]


def unk_label_of_no_named_dimension(u: Profile, level: M) -> Mps:
    return u.loc[level:]  # unknown: [undeclared-index]
