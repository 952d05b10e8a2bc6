"""A second harness, written from docs/harness alone. It shares no code with the first."""

import hashlib
import itertools
import math
import struct
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np
from pymerkle import InmemoryTree
from rfc8785 import dumps as jcs

ONE, TOP, RATE = 2**16, 2**31 - 1, 24576
MEASURES = ("total_variation", "jensen_shannon", "psi")


def pack(code, *numbers):
    return struct.pack(f"<{len(numbers)}{code}", *numbers)


def u32(*numbers):
    return pack("I", *numbers)


def sized(data):
    return pack("Q", len(data)) + data


def head(magic):
    return magic.encode() + u32(1)


def H(tag, *fields):
    return hashlib.sha256(tag.encode() + b"".join(fields)).digest()


def merkle(leaves):
    return InmemoryTree.init_from_entries(leaves, algorithm="sha256").get_root()


def exact(rows):
    """An array of Python's own integers, which cannot overflow."""
    return np.array(rows, dtype=object)


def rne(a, b):
    """For integers or arrays of them: round half up, then take an odd tie back down."""
    up = (2 * a + b) // (2 * b)
    return up - (up % 2) * ((2 * a + b) % (2 * b) == 0)


def sat(a, faults):
    faults.update(flag for flag, hit in ((1, a.max() > TOP), (2, a.min() < -TOP - 1)) if hit)
    return np.clip(a, -TOP - 1, TOP)


def raw(number):
    return round(Fraction(str(number)) * ONE)


def text(q):
    decimals = (Decimal(rne(q * 10**p, ONE)).scaleb(-p) for p in itertools.count())
    return next(f"{decimal:f}" for decimal in decimals if raw(decimal) == q)


def draws(seed, purpose):
    for c in itertools.count():
        block = H("CH:DRAW:v1", pack("Q", seed), sized(purpose.encode()), pack("Q", c))
        yield from struct.unpack("<8I", block)


def below(stream, n):
    return next(word for word in stream if word < 2**32 - 2**32 % n) % n


def document(settings):
    found = {}
    for key, value in settings.items():
        key = key.lower()
        if isinstance(value, dict):
            value = document(value)
        elif key in ("min", "max", *MEASURES):
            value = text(raw(value))
        else:
            value = int(value) if key in ("window", "fault_budget") else value.lower()
        if value != {}:
            found[key] = value
    return found


def over(given, defaults):
    if not isinstance(given, dict):
        return given
    return defaults | {key: over(value, defaults.get(key)) for key, value in given.items()}


def weights_file(number_format, layers, weights):
    words = pack("f" if number_format == 1 else "i", *(v for w in weights for v in w.flat))
    return head("CHWT") + u32(number_format, len(layers), *layers) + words


def forward(weights, x, scale, faults):
    """Each layer's inputs, with the bias's, and the last layer's outputs."""
    inputs = []
    for w in weights:
        inputs.append(np.hstack([x, exact([[ONE]] * len(x))]))
        z = sat(rne(inputs[-1] @ w, scale), faults)
        x = np.maximum(z, 0)
    return inputs, z


@cache
def F(a):
    return round(2**20 * (Decimal(-a) / ONE).exp())


def exp(d):
    return 0 if d >= 2**20 else rne(F(d & 0xF0000) * F(d & 0xFF00) * F(d & 0xFF), 2**36)


def descend(weights, labels, x, r, faults):
    inputs, z = forward(weights, x, 2**24, faults)
    E = exact([[exp(max(row) - value) for value in row] for row in z])
    S = E.sum(axis=1, keepdims=True)
    wanted = exact([[int(j == label) for j in range(10)] for label in labels])
    e = rne((S * wanted - E) * r * 2**8, S * max(len(x), 32))
    before = sat(rne(e @ weights[1][:-1].T, 2**24), faults) * (inputs[1][:, :-1] > 0)
    layers = zip(weights, inputs, (before, e), strict=True)
    return [sat(rne(w * ONE + x.T @ e, ONE), faults) for w, x, e in layers]


def train(batches, layers, epochs, seed, data):
    stream, weights, faults = draws(seed, "weights"), [], set()
    for n, m in itertools.pairwise(layers):
        L = math.isqrt(6 * 2**48 // n)
        rows = [[below(stream, 2 * L + 1) - L for _ in range(m)] for _ in range(n)]
        weights.append(exact([*rows, [0] * m]))

    def state():
        return H("CT:WEIGHTS:v1", u32(sum(faults)), sized(weights_file(0, layers, weights)))

    start = data + pack("Q", seed) + u32(epochs, RATE, len(layers), *layers) + state()
    link, T = H("CT:GENESIS:v1", start), epochs * len(batches)
    log = head("CHST") + start + u32(T)
    for t, (epoch, batch) in enumerate(itertools.product(range(epochs), range(len(batches)))):
        weights = descend(weights, *batches[batch], rne(RATE * (T - t), T), faults)
        step = u32(epoch, batch) + state()
        link, log = H("CT:TRAINING:v1", link, step), log + step
    return weights, log + u32(sum(faults)) + link, link


def errors(deltas):
    largest, mean = max(deltas), Fraction(sum(deltas), len(deltas))
    return {"max_error": largest, "mean_error": math.ceil(mean)}


def certify(floats, quantised):
    """A binary32 rounded from Q8.24 is a multiple of 2^-24, so all is whole in units of 2^-32."""
    scaled = [exact([[int(v * 2**32) for v in row] for row in w]) for w in floats]
    deltas = [abs(v - q * ONE) for v, q in zip(scaled, quantised, strict=True)]
    A, G, safe = [2**32] * (len(floats[0]) - 1), [0] * (len(floats[0]) - 1), True
    for q, delta in zip(quantised, deltas, strict=True):
        A, G, size = exact([*A, 2**32]), exact([*G, 0]), abs(q) * ONE
        A, G = -(-(A @ (size + delta)) // 2**32), -(-(G @ size + A @ delta) // 2**32) + 2**15
        safe = safe and max(A + G) <= TOP * ONE
    return errors([d for delta in deltas for d in delta.flat]) | {
        "schema": "harness.certificate/v1",
        "error_bits": 32,
        "layer_errors": [errors(list(delta.flat)) for delta in deltas],
        "input_bound": 2**32,
        "output_error_bound": max(G) if safe else None,
    }


def histograms(x, z, low, high):
    bins = np.clip(16 * (x - low) // (high - low + 1), 0, 15).astype(int).ravel()
    classes = np.bincount(z.argmax(axis=1), minlength=10)
    return {"input": np.bincount(bins, minlength=16).tolist(), "output": classes.tolist()}


def lg(k):
    y = k.bit_length() - 1
    s = k * 2**62 // 2**y
    for _ in range(32):
        s = s * s // 2**62
        bit = s // 2**63
        y, s = 2 * y + bit, s // 2**bit
    return y


def distances(a, b):
    def cross(a, b):
        return [(i * sum(b), j * sum(a)) for i, j in zip(a, b, strict=True)], sum(a) * sum(b)

    pairs, D = cross(a, b)
    yield rne(ONE * sum(abs(p - q) for p, q in pairs), 2 * D)
    yield rne(sum(k * (lg(2 * k) - lg(sum(pq))) for pq in pairs for k in pq if k), 2 * D * ONE)
    pairs, D = cross([k + 1 for k in a], [k + 1 for k in b])
    yield rne(2977044472 * sum((p - q) * (lg(p) - lg(q)) for p, q in pairs), D * 2**48)


def defaults(profile, width):
    def widened(side):
        low, high = profile[f"{side}_min"], profile[f"{side}_max"]
        half = (high - low) // 2
        return {"min": text(max(low - half, -TOP - 1)), "max": text(min(high + half, TOP))}

    return {
        "input_range": widened("input"),
        "output_range": widened("output"),
        "fault_budget": 0,
        "drift": {
            "window": max(100, math.ceil(Fraction(3200, width))),
            "input": dict(zip(MEASURES, ("0.1", "0.02", "0.2"), strict=True)),
            "output": dict(zip(MEASURES, ("0.35", "0.15", "0.7"), strict=True)),
        },
        "reactions": dict.fromkeys(("input_range", "output_range", "fault_budget", "drift"), "log"),
    }


def events(policy, profile, x, z, faults, predictions):
    """Every entry between the ledger's start and its end, as if nothing halted."""
    window = policy["drift"]["window"]
    trained = {"input": profile["input_histogram"], "output": profile["class_histogram"]}

    def violation(kind, subject, value, limit):
        entry = {"event": "violation", "sample": i, "kind": kind, "subject": subject}
        entry["action"] = policy["reactions"][kind]
        return entry | {"value": text(value), "limit": text(limit)}

    for i, prediction in enumerate(predictions):
        digest = H("CM:SAMPLE:v1", sized(pack("i", *x[i])), sized(prediction))
        yield {"event": "prediction", "sample": i, "sha256": digest.hex()}
        for side, values in (("input", x[i]), ("output", z[i])):
            low, high = (raw(policy[f"{side}_range"][end]) for end in ("min", "max"))
            for k, v in [(k, v) for k, v in enumerate(values) if not low <= v <= high][:1]:
                yield violation(f"{side}_range", f"{side} {k}", v, low if v < low else high)
        seen = i + 1
        if faults[i] and (count := sum(map(bool, faults[:seen]))) > policy["fault_budget"]:
            yield violation("fault_budget", "faults", count * ONE, policy["fault_budget"] * ONE)
        if seen % window == 0 or seen == len(x) > window:
            last = slice(seen - window, seen)
            counts = histograms(x[last], z[last], profile["input_min"], profile["input_max"])
            found = [
                (f"{side}.{measure}", d, raw(policy["drift"][side][measure]))
                for side in counts
                for measure, d in zip(MEASURES, distances(counts[side], trained[side]), strict=True)
            ]
            yield {"event": "window", "sample": i, "distances": {n: text(d) for n, d, _ in found}}
            yield from (violation("drift", name, d, limit) for name, d, limit in found if d > limit)


def ledger(link, start, events):
    entries, lines = [{"event": "start", "schema": "harness.ledger/v1"} | start], b""
    for entry in events:
        entries.append(entry)
        if halted := entry.get("action") == "halt":
            break
    n = Counter(entry["event"] for entry in entries)
    entries.append({"event": "end", "samples": n["prediction"], "violations": n["violation"]})
    for entry in entries:
        link = H("CM:LEDGER:v1", link, sized(jcs(entry)))
        lines += jcs({"digest": link.hex(), "entry": entry}) + b"\n"
    return lines, link, halted


def run(labels, rows, *, samples=1000, batch_size=32, epochs=10, seed=0, policy=None):
    """The config hash, the commitments by stage (None after a halt) and the artifacts by name."""
    N, W = len(rows), len(rows[0])
    samples, layers = min(samples or N, N), [W, 32, 10]
    given = {"schema": "harness.policy/v1"} | document(policy or {})
    config = {"schema": "harness.config/v1", "samples": samples, "batch_size": batch_size}
    config |= {"epochs": epochs, "seed": str(seed), "layers": layers, "learning_rate": text(RATE)}
    config["data"] = H("CH:TABLE:v1", u32(N, W), bytes(labels), *map(bytes, rows)).hex()
    config["policy"] = H("CM:POLICY:v1", sized(jcs(given))).hex()
    config_hash, files, done = H("CH:CONFIG:v1", sized(jcs(config))), {}, {}

    order, stream = list(range(N)), draws(seed, "samples")
    for i in range(samples):
        j = i + below(stream, N - i)
        order[i], order[j] = order[j], order[i]
    y, cut = [labels[i] for i in order[:samples]], samples - samples // 5
    x = rne(exact([rows[i] for i in order[:samples]]) * ONE, 255)
    training, held_out = (
        [(ys[i : i + batch_size], xs[i : i + batch_size]) for i in range(0, len(ys), batch_size)]
        for ys, xs in ((y[:cut], x[:cut]), (y[cut:], x[cut:]))
    )
    leaves = [
        u32(held, len(ys), W, *ys) + pack("i", *xs.flat)
        for held, batches in enumerate((training, held_out))
        for ys, xs in batches
    ]
    done["data"] = merkle(leaves)
    files["batches.bin"] = head("CHBA") + u32(len(leaves)) + b"".join(leaves) + done["data"]

    weights, files["steps.bin"], done["training"] = train(
        training, layers, epochs, seed, done["data"]
    )
    floats = [(w / 2**24).astype(np.float32).astype(object) for w in weights]
    q = [exact([[round(v * ONE) for v in row] for row in w]) for w in floats]
    for number_format, (name, w) in enumerate({"q24": weights, "f32": floats, "q16": q}.items()):
        files[f"weights.{name}"] = weights_file(number_format, layers, w)
    model, quant = (H("CQ:WEIGHTS:v1", sized(files[f"weights.{name}"])) for name in ("f32", "q16"))
    certificate = jcs(certify(floats, q) | {"model_hash": model.hex(), "quant_hash": quant.hex()})
    files["certificate.json"], done["quant"] = certificate, H("CQ:CERT:v1", sized(certificate))

    seen, z = x[:cut], forward(q, x[:cut], ONE, set())[1]
    counts = histograms(seen, z, seen.min(), seen.max())
    profile = {"input_min": seen.min(), "input_max": seen.max()}
    profile |= {"output_min": z.min(), "output_max": z.max()}
    profile |= {"input_histogram": counts["input"], "class_histogram": counts["output"]}
    manifest = {"schema": "harness.manifest/v1", "layers": layers, "activation": "relu"}
    manifest |= {"number_format": "Q16.16", "profile": profile}
    manifest = jcs(manifest | {name: done[name].hex() for name in ("data", "training")})
    leaves = [H("CD:MANIFEST:v1", sized(manifest)), quant, done["quant"], config_hash]
    done["deploy"] = merkle(leaves)
    parts = map(sized, (manifest, files["weights.q16"], certificate, jcs(config)))
    files["model.bundle"] = head("CHBN") + b"".join(parts) + done["deploy"]

    x, faults = x[cut:], [set() for _ in x[cut:]]
    z = np.vstack([forward(q, x[i : i + 1], ONE, flags)[1] for i, flags in enumerate(faults)])
    predictions = [u32(sum(flags)) + pack("i", *row) for flags, row in zip(faults, z, strict=True)]
    body = u32(len(predictions), 10) + b"".join(predictions)
    done["inference"] = H("CI:INFERENCE:v1", body)
    files["predictions.bin"] = head("CHPR") + body + done["inference"]

    in_force = over(given, defaults(profile, W))
    files["policy.json"] = jcs(in_force)
    link = H("CM:LEDGER:GENESIS:v1", done["deploy"], H("CM:POLICY:v1", sized(jcs(in_force))))
    start = {"policy": given, "predictions": done["inference"].hex()}
    entries = events(in_force, profile, x, z, faults, predictions)
    files["ledger.jsonl"], link, halted = ledger(link, start, entries)
    commitments = {name: digest.hex() for name, digest in done.items()}
    if halted:
        return config_hash.hex(), commitments | {"monitor": None, "verify": None}, files
    commitments["monitor"] = link.hex()

    report = {"schema": "harness.verification/v1", "config_hash": config_hash.hex()}
    files["verification.json"] = jcs(report | {"pipeline_valid": True, "commitments": commitments})
    commitments["verify"] = H("CV:REPORT:v1", sized(files["verification.json"])).hex()
    return config_hash.hex(), commitments, files
