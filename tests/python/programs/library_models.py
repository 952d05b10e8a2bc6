"""Models that are fitted and used in one program."""

from typing import Annotated

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBRegressor

Log = Annotated[pd.DataFrame, {"v": "m/s", "gust": "m/s", "t": "degC", "p": "kW"}]
Imperial = Annotated[pd.DataFrame, {"v": "mph", "gust": "m/s", "t": "degC"}]
Rows = Annotated[np.ndarray, ["m/s", "degC"]]
Kilowatts = Annotated[np.ndarray, "kW"]
Watts = Annotated[np.ndarray, "W"]
Plain = Annotated[np.ndarray, "1"]
Speed = Annotated[float, "m/s"]
Celsius = Annotated[float, "degC"]
COLUMNS = ["v", "gust", "t"]


def fitted(df):
    return make_pipeline(StandardScaler(), Ridge()).fit(df[COLUMNS], df["p"])


def ok_prediction_has_the_unit_of_the_target(df: Log, new: Log) -> Kilowatts:
    return fitted(df).predict(new[COLUMNS])


def bad_prediction_in_another_unit(df: Log, new: Log) -> Watts:
    return fitted(df).predict(new[COLUMNS])  # error: [scale]


def bad_column_in_another_unit(df: Log, new: Imperial) -> Kilowatts:
    return fitted(df).predict(new[COLUMNS])  # error: [model-unit]


def ok_column_converted(df: Log, new: Imperial) -> Kilowatts:
    return fitted(df).predict(new.assign(v=new["v"] * 0.44704)[COLUMNS])


def bad_column_missing(df: Log) -> Kilowatts:
    return fitted(df).predict(df[["v", "t"]])  # error: [model-columns]


def bad_column_added(df: Log) -> Kilowatts:
    return fitted(df).predict(df[[*COLUMNS, "p"]])  # error: [model-columns]


def bad_columns_of_one_unit_swapped(df: Log) -> Kilowatts:
    return fitted(df).predict(df[["gust", "v", "t"]])  # error: [model-columns]


def bad_swapped_before_the_names_are_dropped(df: Log) -> Kilowatts:
    model = Ridge().fit(df[COLUMNS].to_numpy(), df["p"].to_numpy())
    return model.predict(df[["gust", "v", "t"]].values.astype("float32"))  # error: [model-columns]


def ok_columns_in_the_order_of_the_model(df: Log) -> Kilowatts:
    model = fitted(df)
    return model.predict(df[model.feature_names_in_])


def reversed_features(df: Log) -> Annotated[pd.DataFrame, {"v": "m/s", "gust": "m/s", "t": "degC"}]:
    return df[["t", "gust", "v"]]


def bad_order_behind_a_signature(df: Log) -> Kilowatts:
    return fitted(df).predict(reversed_features(df))  # error: [model-columns]


def unk_array_of_columns_in_no_known_order(df: Log) -> Kilowatts:
    return fitted(df).predict(df.to_numpy())  # unknown: [unsupported-operation]


def ok_one_row(x: Rows, y: Kilowatts, v: Speed, t: Celsius) -> Annotated[float, "W"]:
    return Ridge().fit(x, y).predict([[v, t]])[0] * 1000


def bad_one_row_swapped(x: Rows, y: Kilowatts, v: Speed, t: Celsius) -> Kilowatts:
    return Ridge().fit(x, y).predict(np.array([t, v]).reshape(1, -1))  # error: [model-unit]


def bad_one_row_too_short(x: Rows, y: Kilowatts, v: Speed) -> Kilowatts:
    return Ridge().fit(x, y).predict([[v]])  # error: [model-columns]


def ok_split_and_scored(df: Log) -> Annotated[float, "kW"]:
    x, held, y, wanted = train_test_split(df[COLUMNS], df["p"], test_size=0.2)
    print(cross_val_score(Ridge(), x, y, cv=KFold(3)).mean())
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 1.0]}).fit(x, y)
    return mean_absolute_error(wanted, search.best_estimator_.predict(held))


def bad_split_unpacked_in_the_wrong_order(x: Rows, y: Kilowatts) -> Kilowatts:
    x_train, y_train, x_test, _ = train_test_split(x, y)
    # error: [dimension]
    # error: [model-unit]
    return Ridge().fit(x_train, y_train).predict(x_test)


def ok_refitted(x: Rows, y: Kilowatts) -> Watts:
    model = Ridge().fit(x, y)
    alias = model
    alias.fit(x, y * 1000)
    return model.predict(x)


def bad_refitted_through_an_alias(x: Rows, y: Kilowatts, w: Watts) -> Kilowatts:
    model = Ridge().fit(x, y)
    alias = model
    alias.fit(x, w)
    return model.predict(x)  # error: [scale]


def ok_clone_is_another_model(x: Rows, y: Kilowatts, w: Watts) -> Kilowatts:
    model = Ridge().fit(x, y)
    clone(model).fit(x, w)
    return model.predict(x)


def unk_refitted_as_a_step(x: Rows, y: Kilowatts, w: Watts) -> Kilowatts:
    model = Ridge().fit(x, y)
    make_pipeline(model).fit(x, w)
    return model.predict(x)  # unknown: [unsupported-operation]


def bad_refitted_on_one_branch(x: Rows, y: Kilowatts, w: Watts, again: bool) -> Kilowatts:
    model = Ridge().fit(x, y)
    if again:
        model.fit(x, w)
    return model.predict(x)  # error: [scale]


def ok_fitted_in_a_loop(x: Rows, y: Kilowatts) -> Watts:
    model = Ridge()
    for rows, _ in KFold(3).split(x):
        model.fit(x[rows], y[rows] * 1000)
    return model.predict(x)


def bad_fitted_in_a_loop(x: Rows, y: Kilowatts, w: Watts) -> Kilowatts:
    model = Ridge()
    for rows, _ in KFold(3).split(x):
        model.fit(x[rows], w[rows] + w.mean())
    return model.predict(x)  # error: [scale]


def bad_trained_on_in_another_unit(x: Rows, y: Kilowatts, w: Watts) -> None:
    model = SGDRegressor().fit(x, y)
    model.partial_fit(x, w)  # error: [model-unit]


def unk_never_fitted(x: Rows) -> Kilowatts:
    return Ridge().predict(x)  # unknown: [unsupported-operation]


def unk_model_from_outside(model: Pipeline, x: Rows) -> Kilowatts:
    return model.predict(x)  # unknown: [unmodelled-call]


def ok_model_from_outside_is_vouched_for(model: Pipeline, x: Rows) -> Kilowatts:
    power: Kilowatts = model.predict(x)
    return power


def ok_model_from_outside_is_fitted(model: Pipeline, x: Rows, y: Kilowatts) -> Kilowatts:
    return model.fit(x, y).predict(x)


def ok_logarithm_is_undone(x: Rows, y: Kilowatts) -> Kilowatts:
    return np.expm1(Ridge().fit(x, np.log1p(y)).predict(x).clip(0))


def bad_logarithm_is_kept(x: Rows, y: Kilowatts) -> Kilowatts:
    return Ridge().fit(x, np.log(y)).predict(x)  # error: [dimension]


def bad_logarithm_is_undone_by_another(x: Rows, y: Kilowatts) -> Kilowatts:
    return np.exp(Ridge().fit(x, np.log1p(y)).predict(x))  # error: [model-columns]


def bad_logarithm_of_a_feature_is_left_out(df: Log) -> Kilowatts:
    model = Ridge().fit(df.assign(v=np.log(df["v"]))[COLUMNS], df["p"])
    return model.predict(df[COLUMNS])  # error: [model-columns]


def bad_logarithm_that_no_model_takes(x: Rows, y: Kilowatts) -> Plain:
    Ridge().fit(x, y)
    return np.log(y)  # error: [dimension]


def ok_classifier(df: Log) -> Annotated[np.ndarray, "%"]:
    model = LogisticRegression().fit(df[COLUMNS], df["failed"])
    return model.predict_proba(df[COLUMNS])[:, 1] * 100


def bad_classifier_given_another_unit(df: Log, new: Imperial) -> Plain:
    # error: [model-unit]
    return LogisticRegression().fit(df[COLUMNS], df["p"] > 0).predict(new[COLUMNS])


def bad_clusters_taken_for_the_target(x: Rows, y: Kilowatts) -> Kilowatts:
    return KMeans(3).fit(x, y).predict(x)  # error: [dimension]


def unk_target_with_no_unit(df: Log) -> Kilowatts:
    return Ridge().fit(df[COLUMNS], df["other"]).predict(df[COLUMNS])  # unknown: [unmodelled-call]


def unk_quantity_for_a_column_with_no_unit(df: Log) -> Kilowatts:
    model = Ridge().fit(df[["v", "other"]], df["p"])
    return model.predict(df.assign(other=df["t"])[["v", "other"]])  # unknown: [unmodelled-call]


def ok_several_targets(df: Log) -> Annotated[np.ndarray, ["kW", "degC"]]:
    return Ridge().fit(df[["v", "gust"]], df[["p", "t"]]).predict(df[["v", "gust"]])


def ok_columns_picked_by_name(df: Log) -> Kilowatts:
    parts = [("numbers", StandardScaler(), ["v", "t"]), ("text", OneHotEncoder(), ["site"])]
    model = Pipeline([("pick", ColumnTransformer(parts)), ("fit", Ridge())]).fit(df, df["p"])
    return model.predict(df[["site", "gust", "t", "v"]])


def bad_picked_column_missing(df: Log) -> Kilowatts:
    model = make_pipeline(ColumnTransformer([("numbers", "passthrough", ["v", "t"])]), Ridge())
    return model.fit(df, df["p"]).predict(df[["v", "gust"]])  # error: [model-columns]


def ok_scaled_and_scaled_back(x: Rows, y: Kilowatts) -> Kilowatts:
    rows, target = StandardScaler(), StandardScaler()
    model = Ridge().fit(rows.fit_transform(x), target.fit_transform(y.reshape(-1, 1)))
    return target.inverse_transform(model.predict(rows.transform(x)))


def bad_scaler_left_out(x: Rows, y: Kilowatts) -> Kilowatts:
    return Ridge().fit(StandardScaler().fit_transform(x), y).predict(x)  # error: [model-unit]


def ok_imputer_keeps_the_units(x: Rows) -> Rows:
    return SimpleImputer().fit_transform(x)


def ok_components_go_to_a_model(x: Rows, y: Kilowatts) -> Kilowatts:
    components = PCA(1).fit(x)
    return Ridge().fit(components.transform(x), y).predict(components.transform(x))


def unk_components_left_out(x: Rows, y: Kilowatts) -> Kilowatts:
    return Ridge().fit(PCA(2).fit_transform(x), y).predict(x)  # unknown: [unmodelled-call]


def unk_scaler_that_keeps_the_unit(x: Rows) -> Plain:
    return StandardScaler(with_std=False).fit_transform(x)  # unknown: [unsupported-operation]


def unk_step_with_units_of_its_own(df: Log) -> None:
    # unknown: [unmodelled-call]
    make_pipeline(FunctionTransformer(reversed_features), Ridge()).fit(df, df["p"])


def ok_boosted(x: Rows, y: Kilowatts) -> Kilowatts:
    model = XGBRegressor(n_estimators=50)
    model.fit(x, y, eval_set=[(x, y)], verbose=False)
    return model.predict(x)


def bad_boosted_and_judged_in_another_unit(x: Rows, y: Kilowatts, w: Watts) -> None:
    LGBMRegressor().fit(x, y, eval_set=[(x, w)])  # error: [model-unit]


class Forecaster:
    def __init__(self):
        self.model = Ridge()

    def ok_fit(self, x: Rows, y: Watts) -> None:
        self.model.fit(x, y - y.mean())

    def ok_predict(self, x: Rows) -> Watts:
        return self.model.predict(x)

    def bad_predict(self, x: Rows) -> Kilowatts:
        return self.model.predict(x)  # error: [scale]


class Refitted:
    def __init__(self, x: Rows, y: Kilowatts):
        self.model = Ridge().fit(x, y)

    def unk_predict(self, x: Rows) -> Kilowatts:
        return self.model.predict(x)


def unk_refits_from_outside(holder: Refitted, x: Rows, w: Watts) -> None:
    holder.model.fit(x, w)  # unknown: [undeclared-state]
