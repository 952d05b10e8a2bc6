"""Each operator's rule. A new operator is one row."""

import functools

import numpy as np

from unitsentinel.frontends.onnx.rules import elementwise as each
from unitsentinel.frontends.onnx.rules import layers, movement, reductions, sizes
from unitsentinel.frontends.onnx.rules.elementwise import (
    NodeRule,
    folding,
    keeping,
    plain,
    unbounded,
)
from unitsentinel.frontends.onnx.rules.layers import normalizing
from unitsentinel.frontends.onnx.rules.movement import looking_up, moving, scattering, zeroing
from unitsentinel.frontends.onnx.rules.reductions import among, of_plain, pooling, reducing, running

NEWEST = {"": 29, "ai.onnx.ml": 5}
"""The last opsets whose schemas the rules were checked against."""

_STANDARD: dict[str, NodeRule] = {
    "Identity Dropout Optional OptionalGetElement": each.same,
    "Cast CastLike": each.cast,
    "Add Sum": each.arithmetic("add"),
    "Sub": each.arithmetic("subtract"),
    "Mul": each.arithmetic("multiply"),
    "Div": each.arithmetic("divide"),
    "Mod": each.remainder,
    "Pow": folding(
        lambda base, it: np.power(base, it.astype(float)).astype(base.dtype), each.power
    ),
    "Sqrt": lambda call: each.raised(call, call.first, 0.5),
    "Reciprocal": lambda call: each.raised(call, call.first, -1.0),
    "Neg": folding(np.negative, each.negate),
    "Abs": folding(np.abs, keeping("abs")),
    "Floor": folding(np.floor, keeping("floor")),
    "Ceil": folding(np.ceil, keeping("ceil")),
    "Round": folding(np.round, keeping("round")),
    "Max": folding(lambda *it: functools.reduce(np.maximum, it), keeping("maximum")),
    "Min": folding(lambda *it: functools.reduce(np.minimum, it), keeping("minimum")),
    "Mean": keeping("mean"),
    "Clip": each.clip,
    "Sign": plain("sign"),
    "Equal": folding(np.equal, plain("compare", "==")),
    "Less": folding(np.less, plain("compare", "<")),
    "LessOrEqual": folding(np.less_equal, plain("compare", "<=")),
    "Greater": folding(np.greater, plain("compare", ">")),
    "GreaterOrEqual": folding(np.greater_equal, plain("compare", ">=")),
    "IsNaN IsInf": each.tests_itself,
    "Not": folding(np.logical_not, plain("function", "not")),
    "And": folding(np.logical_and, plain("function", "and")),
    "Or": folding(np.logical_or, plain("function", "or")),
    "Xor": plain("function", "xor"),
    "Where": folding(np.where, each.where),
    """Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf HardSigmoid Softsign
    Bernoulli BitShift BitwiseAnd BitwiseOr BitwiseXor BitwiseNot""": plain("function"),
    "Sigmoid": plain("sigmoid"),
    "Exp": unbounded(plain("exp")),
    "Log": unbounded(plain("log")),
    "Elu Selu Celu Gelu Softplus Mish HardSwish Swish Expm1 Log1p": unbounded(plain("function")),
    "Relu": each.relu,
    "LeakyRelu PRelu": each.leaky,
    "ThresholdedRelu": each.bounded("maximum", "alpha"),
    "Shrink": each.bounded("hypot", "lambd", "bias"),
    "Softmax": reductions.across("softmax"),
    "LogSoftmax": reductions.across("function", "LogSoftmax"),
    "Hardmax": reductions.hardmax,
    "ReduceSum": reducing(reductions.total, np.sum),
    "ReduceProd": reducing(reductions.product, np.prod),
    "ReduceMean": reducing(among("mean")),
    "ReduceMax": reducing(among("maximum"), np.max),
    "ReduceMin": reducing(among("minimum"), np.min),
    "ReduceL1 ReduceL2": reducing(among("hypot")),
    "ReduceSumSquare": reducing(reductions.squares),
    "ReduceLogSum": reducing(of_plain("ReduceLogSum")),
    "ReduceLogSumExp": reducing(of_plain("ReduceLogSumExp")),
    "ArgMax ArgMin": reducing(reductions.position),
    "CumSum": running(reductions.total),
    "CumProd": running(reductions.product),
    "LogCumSumExp": running(of_plain("LogCumSumExp")),
    "TopK": reductions.top,
    "MaxPool GlobalMaxPool": pooling(among("maximum")),
    "AveragePool GlobalAveragePool": pooling(among("mean")),
    "LpPool GlobalLpPool": pooling(among("hypot")),
    "Reshape Flatten Squeeze Unsqueeze": moving(movement.reshape),
    "Transpose": moving(movement.transpose),
    "Expand": moving(movement.expand),
    "Slice": moving(movement.slice_),
    "Split": moving(movement.split),
    "Tile": moving(movement.tile),
    "Pad": zeroing(moving(movement.pad, "constant_value")),
    "Resize Upsample": moving(movement.resize),
    "Trilu": zeroing(moving(movement.masked)),
    "CenterCropPad": zeroing(moving(movement.shuffle)),
    "Compress DepthToSpace SpaceToDepth ReverseSequence": moving(movement.shuffle),
    "Concat": movement.concat,
    "Gather": looking_up(movement.gather),
    "GatherND": looking_up(movement.gather_nd),
    "GatherElements": looking_up(movement.gather_elements),
    "ScatterND": scattering(movement.scatter_nd),
    "ScatterElements": scattering(movement.scatter_elements),
    "Shape": sizes.shape,
    "Size": sizes.size,
    "ConstantOfShape": sizes.filled,
    "Range": sizes.range_,
    """RandomNormal RandomNormalLike RandomUniform RandomUniformLike EyeLike
    HannWindow HammingWindow BlackmanWindow""": sizes.generated,
    "SequenceConstruct SequenceEmpty": sizes.construct,
    "SequenceInsert": sizes.insert,
    "SplitToSequence": sizes.split_to_sequence,
    "SequenceAt": sizes.at,
    "ConcatFromSequence": sizes.concat_sequence,
    "MatMul Gemm": layers.weighted(layers.matmul),
    "Conv ConvTranspose": layers.weighted(layers.blended),
    "Einsum": layers.einsum,
    "Attention": layers.attention,
    "RNN GRU LSTM DynamicQuantizeLinear QLinearMatMul QLinearConv": layers.fitted,
    "MatMulInteger ConvInteger": layers.integer_layer,
    "QuantizeLinear": layers.quantize,
    "DequantizeLinear": layers.dequantize,
    "BatchNormalization": layers.batch_normalization,
    "LayerNormalization": normalizing("std", layers.from_axis),
    "RMSNormalization": normalizing("hypot", layers.from_axis),
    "InstanceNormalization": normalizing("std", layers.after(2)),
    "GroupNormalization": normalizing("std", layers.after(1)),
    "MeanVarianceNormalization": normalizing("std", lambda call: call.integers("axes")),
    "LpNormalization": normalizing("hypot", lambda call: [call.integer("axis")]),
}
_ML: dict[str, NodeRule] = {
    "ZipMap": each.same,
    "ArrayFeatureExtractor": looking_up(movement.extract_features),
    "FeatureVectorizer": layers.vectorize,
    "Binarizer": each.binarize,
    "Imputer": each.bounded("equate", "imputed_value_floats", "imputed_value_int64s"),
    "Scaler": layers.scaler,
    "Normalizer": normalizing("hypot", layers.after(1)),
    "LinearRegressor SVMRegressor TreeEnsembleRegressor TreeEnsemble": layers.regressor,
    "LinearClassifier SVMClassifier TreeEnsembleClassifier OneHotEncoder": layers.classifier,
    "LabelEncoder CategoryMapper": layers.fitted,
}

RULES = {
    (domain, name): rule
    for domain, rows in (("", _STANDARD), ("ai.onnx.ml", _ML))
    for names, rule in rows.items()
    for name in names.split()
}
