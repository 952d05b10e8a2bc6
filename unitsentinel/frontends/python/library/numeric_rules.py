"""The rules of the functions that compute on arrays and numbers, by name.

A bare name holds for every array library and as a method. One with a leading dot is a method only,
and any other holds for that dotted name only.
"""

from unitsentinel.frontends.python.library import (
    aggregation,
    angles,
    arrays,
    changes,
    comparisons,
    creation,
    curves,
    derivatives,
    distributions,
    elementwise,
    fitting,
    groups,
    merging,
    quantities,
    queries,
    reductions,
    reshaping,
    rotations,
    selection,
    signals,
    solvers,
    spectra,
    stacking,
    summaries,
    tables,
    times,
)
from unitsentinel.frontends.python.library.call import Rule, by_name

_ROWS: list[tuple[Rule, str]] = [
    (elementwise.same("abs"), "abs fabs absolute builtins.abs operator.abs"),
    (elementwise.same("floor"), "floor trunc fix"),
    (elementwise.same("ceil"), "ceil"),
    (elementwise.rounded, "round around rint builtins.round"),
    (elementwise.same("maximum", 2), "maximum fmax clamp_min"),
    (elementwise.same("minimum", 2), "minimum fmin clamp_max"),
    (elementwise.hypot, "hypot"),
    (elementwise.to_plain("sign", 1), "sign sgn"),
    (angles.phase, "angle cmath.phase"),
    (elementwise.to_plain("atan2", 2), "atan2 arctan2"),
    (
        elementwise.needs_one,
        """
        exp exp2 expm1 log log2 log10 log1p logaddexp xlogy sin cos tan sinh cosh tanh
        asin acos atan asinh acosh atanh arcsin arccos arctan arcsinh arccosh arctanh
        erf erfc erfinv gamma lgamma gammaln factorial comb sigmoid expit logit softmax log_softmax
        logsumexp softplus gelu silu elu cumprod lambertw
        perm logspace ndtr erfcx i0 j0 j1 ellipk ellipe
        """,
    ),
    (angles.sinc, "sinc"),
    (angles.unwrap, "unwrap"),
    (elementwise.step, "heaviside"),
    (elementwise.power(1 / 2), "sqrt isqrt"),
    (elementwise.power(1 / 3), "cbrt"),
    (elementwise.power(2), "square"),
    (elementwise.power(-1), "reciprocal"),
    (elementwise.power(-1 / 2), "rsqrt"),
    (elementwise.arithmetic("add"), "add radd"),
    (elementwise.arithmetic("subtract"), "subtract sub"),
    (elementwise.arithmetic("multiply"), "multiply mul rmul"),
    (elementwise.arithmetic("subtract", is_reflected=True), "rsub"),
    (elementwise.arithmetic("divide", is_reflected=True), "rdiv rtruediv"),
    (elementwise.arithmetic("divide"), "divide div true_divide truediv"),
    (elementwise.arithmetic("floor-divide"), "floor_divide floordiv"),
    (elementwise.arithmetic("remainder"), "remainder mod fmod"),
    (elementwise.arithmetic("power"), "power pow float_power builtins.pow"),
    (elementwise.divmod_, "divmod builtins.divmod"),
    (elementwise.negative, "negative neg operator.neg"),
    (angles.angle(angles.TO_RADIANS, "rad"), "radians deg2rad"),
    (angles.angle(angles.TO_DEGREES, "deg"), "degrees rad2deg"),
    (comparisons.compare("<"), "less lt"),
    (comparisons.compare("<="), "less_equal le"),
    (comparisons.compare(">"), "greater gt"),
    (comparisons.compare(">="), "greater_equal ge"),
    (comparisons.compare("=="), "equal eq array_equal array_equiv"),
    (comparisons.compare("!="), "not_equal ne"),
    (comparisons.close, "isclose allclose numpy.testing.assert_allclose"),
    (comparisons.between, "between searchsorted digitize bucketize isin"),
    (comparisons.between, "bisect.bisect bisect.bisect_left bisect.bisect_right"),
    (comparisons.logical, "logical_and logical_or logical_xor logical_not"),
    (elementwise.clip, "clip clamp"),
    (elementwise.rectify, "relu leaky_relu"),
    (elementwise.copysign, "copysign"),
    (elementwise.lerp, "lerp"),
    (selection.where, "where .mask .masked_fill"),
    (selection.select, "numpy.select jax.numpy.select"),
    (selection.piecewise, "piecewise"),
    (selection.substitute, ".replace"),
    (times.total, " ".join((".timestamp", *times.TOTALS))),
    (times.duration, "datetime.timedelta pandas.Timedelta pandas.to_timedelta numpy.timedelta64"),
    (
        times.moment,
        """
        pandas.to_datetime pandas.Timestamp datetime.datetime.fromtimestamp
        datetime.datetime.utcfromtimestamp time.gmtime time.localtime
        """,
    ),
    (times.now, "datetime.datetime.now datetime.datetime.utcnow pandas.Timestamp.now"),
    (selection.fill, "nan_to_num .fillna .combine_first filled"),
    (selection.masked, "masked_where"),
    (elementwise.limits, "finfo iinfo"),
    (elementwise.number, "builtins.float builtins.int .item mpmath.mpf"),
    (reductions.reduce("sum"), "sum nansum fsum cumsum nancumsum cumulative_sum"),
    (reductions.trace, "trace"),
    (reductions.reduce("mean"), "mean nanmean"),
    (
        reductions.reduce("median"),
        "median nanmedian median_low median_high .mode statistics.mode statistics.quantiles",
    ),
    (reductions.reduce("median", "q"), "percentile quantile nanpercentile nanquantile"),
    (reductions.reduce("hypot"), "geometric_mean harmonic_mean"),
    (
        reductions.reduce("maximum"),
        "amax nanmax cummax numpy.maximum.accumulate numpy.maximum.reduce",
    ),
    (
        reductions.reduce("minimum"),
        "amin nanmin cummin numpy.minimum.accumulate numpy.minimum.reduce",
    ),
    (reductions.reduce("std"), "std nanstd stdev pstdev .sem"),
    (reductions.reduce("range"), "ptp"),
    (reductions.extreme("maximum"), "max"),
    (reductions.extreme("minimum"), "min"),
    (reductions.variance, "var nanvar variance pvariance"),
    (reductions.average, "average fmean"),
    (reductions.difference, "diff"),
    (reductions.flat_difference, "ediff1d"),
    (reductions.product, "prod nanprod"),
    (reductions.norm, "norm vector_norm"),
    (reductions.distance, "dist cdist"),
    (reductions.direction, "torch.nn.functional.normalize cosine_similarity"),
    (reductions.loss(2), "mse_loss"),
    (reductions.loss(1), "l1_loss"),
    (reductions.loss(2, "delta"), "huber_loss"),
    (reductions.loss(1, "beta"), "smooth_l1_loss"),
    (reductions.dot, "dot vdot matmul mm bmm mv sumprod"),
    (reductions.multilinear, "inner outer cross kron tensordot convolve correlate einsum"),
    (reductions.multilinear, "numpy.linalg.multi_dot"),
    (reductions.solve, "solve inv pinv"),
    (fitting.gradient, "gradient"),
    (fitting.integral, "trapz trapezoid cumulative_trapezoid simpson"),
    (fitting.interpolate, "numpy.interp jax.numpy.interp"),
    (fitting.polynomial, "polyval numpy.polynomial.polynomial.polyval"),
    (fitting.polynomial_fit, "polyfit numpy.polynomial.polynomial.polyfit"),
    (fitting.regression, "statistics.linear_regression scipy.stats.linregress"),
    (fitting.covariance, "cov covariance"),
    (fitting.physical_constant, "scipy.constants.value"),
    (
        solvers.bracketed,
        """
        scipy.optimize.brentq scipy.optimize.brenth scipy.optimize.bisect scipy.optimize.ridder
        scipy.optimize.toms748
        """,
    ),
    (solvers.newton, "scipy.optimize.newton"),
    (solvers.root_scalar, "scipy.optimize.root_scalar"),
    (solvers.search(gives_point=True), "scipy.optimize.fsolve scipy.optimize.fmin"),
    (
        solvers.search(gives_point=False),
        "scipy.optimize.minimize scipy.optimize.root scipy.optimize.least_squares",
    ),
    (solvers.minimize_scalar, "scipy.optimize.minimize_scalar"),
    (solvers.curve_fit, "scipy.optimize.curve_fit"),
    (solvers.quadrature, "scipy.integrate.quad"),
    (solvers.solve_ivp, "scipy.integrate.solve_ivp"),
    (solvers.odeint, "scipy.integrate.odeint"),
    (fitting.histogram, "numpy.histogram jax.numpy.histogram"),
    (fitting.histogram_2d, "numpy.histogram2d jax.numpy.histogram2d"),
    (signals.design, "scipy.signal.butter scipy.signal.bessel scipy.signal.firwin"),
    (signals.filtering("b", "a"), "scipy.signal.lfilter scipy.signal.filtfilt"),
    (signals.filtering("sos"), "scipy.signal.sosfilt scipy.signal.sosfiltfilt"),
    (signals.smoothing("window_length", "polyorder", axis=-1.0), "scipy.signal.savgol_filter"),
    (signals.smoothing("num", axis=0.0), "scipy.signal.resample"),
    (
        signals.smoothing("sigma", axis=-1.0),
        "scipy.signal.decimate scipy.ndimage.gaussian_filter1d scipy.ndimage.uniform_filter1d",
    ),
    (
        signals.smoothing("sigma", axis=None),
        """
        scipy.signal.medfilt scipy.ndimage.gaussian_filter scipy.ndimage.median_filter
        scipy.ndimage.uniform_filter
        """,
    ),
    (signals.peaks, "scipy.signal.find_peaks"),
    (spectra.estimate, spectra.NAMES),
    (
        curves.curve,
        """
        scipy.interpolate.interp1d scipy.interpolate.CubicSpline scipy.interpolate.PchipInterpolator
        scipy.interpolate.Akima1DInterpolator scipy.interpolate.make_interp_spline
        scipy.interpolate.UnivariateSpline scipy.interpolate.InterpolatedUnivariateSpline
        scipy.interpolate.splrep numpy.polynomial.Polynomial.fit numpy.polynomial.Chebyshev.fit
        numpy.polynomial.polynomial.Polynomial.fit
        """,
    ),
    (curves.evaluated, curves.CURVE),
    (curves.splev, "scipy.interpolate.splev"),
    (
        curves.surface,
        "scipy.interpolate.RegularGridInterpolator scipy.interpolate.RectBivariateSpline",
    ),
    (curves.on_surface, curves.SURFACE),
    (
        curves.polynomial_object,
        "numpy.poly1d numpy.polynomial.Polynomial numpy.polynomial.polynomial.Polynomial",
    ),
    (curves.distances, "scipy.spatial.distance.pdist scipy.spatial.distance.cdist"),
    (curves.tree, "scipy.spatial.KDTree scipy.spatial.cKDTree"),
    *rotations.ROWS,
    (signals.standardised, "scipy.stats.zscore"),
    (distributions.freeze, " ".join(distributions.SHAPES)),
    (fitting.spectrum, "fft ifft rfft irfft"),
    (fitting.frequencies, "fftfreq rfftfreq"),
    (changes.in_place(changes.overwrite), ".fill .fill_ .zero_ .copy_ numpy.copyto"),
    (changes.in_place(changes.put), "numpy.put numpy.putmask numpy.place numpy.put_along_axis"),
    (changes.put, "numpy.insert jax.numpy.insert"),
    (
        arrays.copy,
        "copy clone astype masked_invalid pandas.to_numeric",
    ),
    (
        arrays.view,
        """
        conj conjugate .to .type .type_as .float .double .half .long .int .cpu .cuda .detach
        torch.detach
        .contiguous .train .requires_grad_ torch.nn.Parameter torch.positive .positive
        jax.lax.stop_gradient
        """,
    ),
    (arrays.dropout, "torch.nn.functional.dropout"),
    (arrays.copy, "positive operator.pos"),
    (elementwise.number, "decimal.Decimal fractions.Fraction"),
    (queries.evaluate, ".eval"),
    (queries.query, ".query"),
    (
        arrays.new_array,
        "array fromiter tensor",
    ),
    (arrays.as_view, "float16 float32 float64 int32 int64"),
    (arrays.as_list, ".tolist .to_list"),
    (
        arrays.as_view,
        """
        numpy.ma.array
        asarray asanyarray ascontiguousarray asfortranarray as_tensor from_numpy real imag
        .numpy .to_numpy
        """,
    ),
    (
        arrays.plain,
        """
        isna isnull notna notnull isscalar any all argmax argmin
        argsort nanargmax nanargmin argwhere nonzero flatnonzero count_nonzero corrcoef correlation
        isreal iscomplex is_tensor
        ndim shape .corr .count .nunique .rank .duplicated .is_integer .dim .bool .startswith
        .cumcount .ngroup pandas.qcut
        .endswith .index builtins.bool builtins.any builtins.all
        """,
    ),
    (arrays.tested, "isnan isinf isfinite signbit isposinf isneginf"),
    (reductions.relative_change, ".pct_change"),
    (arrays.length, "size numel"),
    (creation.filled(0.0), "zeros zeros_like empty empty_like .new_zeros"),
    (creation.filled(1.0), "ones ones_like .new_ones"),
    (creation.filled(None), "full full_like .new_full"),
    (
        creation.any_number,
        """
        eye identity tri hanning hamming rand randn rand_like randn_like random.random
        numpy.random.rand
        numpy.random.randn numpy.random.random numpy.random.standard_normal jax.random.normal
        """,
    ),
    (creation.spaced("start", "stop"), "linspace geomspace"),
    (creation.spaced("low", "high"), "random.uniform numpy.random.uniform"),
    (creation.spaced("low", "high"), "random.randint numpy.random.randint numpy.random.integers"),
    (creation.spaced("start", "stop", "step"), "arange"),
    (creation.normal, "torch.normal random.gauss numpy.random.normal"),
    (
        reshaping.rearrange,
        """
        reshape .view ravel flatten squeeze unsqueeze expand_dims broadcast_to .expand
        .expand_as repeat repeat_interleave tile roll flip flipud fliplr sort topk take
        take_along_axis gather index_select delete compress pad diag diagonal triu tril moveaxis
        fftshift ifftshift masked_select avg_pool1d avg_pool2d max_pool1d max_pool2d
        numpy.random.choice numpy.random.permutation numpy.lib.stride_tricks.sliding_window_view
        numpy.partition numpy.resize numpy.rollaxis numpy.rot90 numpy.trim_zeros numpy.diagflat
        numpy.matrix_transpose numpy.linalg.matrix_transpose numpy.real_if_close
        """,
    ),
    (reshaping.one_by_one(arrays.as_view), "atleast_1d"),
    (reshaping.one_by_one(reshaping.rearrange), "atleast_2d atleast_3d"),
    (reshaping.unique, "unique"),
    (reshaping.transpose, "transpose swapaxes permute t"),
    (stacking.stack, "stack"),
    (stacking.vstack, "vstack"),
    (stacking.join(0.0), "concatenate concat cat numpy.append jax.numpy.append"),
    (stacking.join(-1.0), "hstack"),
    (stacking.join(None), "column_stack"),
    (stacking.split, "split array_split hsplit chunk unbind"),
    (reshaping.each_its_own, "meshgrid broadcast_arrays broadcast_tensors"),
    (arrays.updated, ".set"),
    (
        tables.rows,
        """
        .head .tail .sample .dropna .drop_duplicates .sort_values .sort_index
        .shift .ffill .bfill .interpolate .asfreq .nth .convert_dtypes .infer_objects
        .tz_localize .tz_convert .between_time .first .last .nlargest .nsmallest
        """,
    ),
    (tables.windows, ".rolling .expanding .ewm .resample"),
    *groups.ROWS,
    *summaries.ROWS,
    (tables.frame, "pandas.DataFrame pandas.DataFrame.from_dict pandas.DataFrame.from_records"),
    (tables.series, "pandas.Series"),
    (tables.assign, ".assign"),
    (tables.rename, ".rename"),
    (tables.drop, ".drop"),
    (tables.numeric, ".select_dtypes"),
    (tables.dummies, "pandas.get_dummies"),
    (groups.set_index, ".set_index"),
    (groups.reset_index, ".reset_index"),
    (groups.group, ".groupby"),
    (groups.chosen, ".filter"),
    (groups.position, ".idxmax .idxmin .first_valid_index .last_valid_index"),
    (merging.merge, "merge .join pandas.merge_asof pandas.merge_ordered"),
    (tables.cut, "pandas.cut"),
    (aggregation.apply, ".apply .map .agg .aggregate .transform"),
    (tables.to_frame, ".to_frame"),
    (tables.to_dict, ".to_dict"),
    (tables.each_row, ".iterrows .itertuples"),
    (creation.counted, "builtins.range"),
    (tables.insert, ".insert"),
    (tables.get, ".get"),
    (tables.views, ".keys .items"),
    (changes.in_place(changes.add_at), "numpy.add.at"),
    (changes.add_at, ".index_add"),
    (reshaping.sort, ".sort"),
    (elementwise.nothing, ".backward"),
    (quantities.converted, ".to_value .m_as"),
    (changes.in_place(quantities.converted), ".ito"),
    (quantities.in_base_units, ".to_base_units .decompose"),
    (changes.in_place(quantities.in_base_units), ".ito_base_units"),
    (quantities.in_some_unit, ".to_compact .to_reduced_units .to_root_units"),
    (changes.in_place(quantities.into_some_unit), ".ito_reduced_units .ito_root_units"),
    (quantities.temperature, "scipy.constants.convert_temperature"),
    (derivatives.of_outputs, "torch.autograd.grad"),
    (derivatives.jacobian, "torch.autograd.functional.jacobian"),
    (quantities.new_registry, "pint.UnitRegistry pint.get_application_registry"),
    (quantities.new_unit, "astropy.units.Unit pint.Unit pint.registry pint.registry.Unit"),
    (quantities.new_quantity, "astropy.units.Quantity pint.Quantity pint.registry.Quantity"),
]

RULES = by_name(_ROWS)
"""The rules that compute on arrays and numbers."""
OBJECT_METHODS: dict[str, dict[str, Rule]] = {
    curves.CURVE: by_name(
        [
            (curves.calculus(1), ".derivative .deriv"),
            (curves.calculus(-1), ".antiderivative"),
            (curves.area, ".integrate .integral"),
        ]
    ),
    curves.TREE: by_name([(curves.nearest, ".query .query_ball_point")]),
    distributions.FROZEN: {f".{it}": distributions.of_frozen for it in distributions.METHODS},
    rotations.ROTATION: rotations.METHODS,
}
"""The methods of the objects that rules make."""
