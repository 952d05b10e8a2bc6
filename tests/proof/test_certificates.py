import copy
import hashlib
import json
from pathlib import Path

import pytest
from hypothesis import given

import unitsentinel as us
from tests.solver import generators
from tests.solver.cases import parse
from tests.wheel import DIGEST, wheel

FIXTURES = Path(__file__).parents[2] / "fixtures"
GRAPH = wheel()
CERTIFICATE = us.certify(us.verify(GRAPH))


def dumps(document):
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def resealed(claims):
    """What a forger would do: make the inner digest fit the changed claims."""
    rest = {key: claim for key, claim in claims.items() if key != "result_sha256"}
    return dumps(rest | {"result_sha256": hashlib.sha256(dumps(rest)).hexdigest()})


def replays(data, graph=GRAPH, **options):
    try:
        return bool(us.replay(data, graph, **options))
    except us.CertificateError:
        return False


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from leaves(node[key], (*path, key))
    else:
        yield path, node


def changed(path, new):
    claims = place = copy.deepcopy(CERTIFICATE.to_dict())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = new
    return claims


def test_a_certificate_is_canonical_and_binds_its_graph():
    claims = CERTIFICATE.to_dict()
    assert CERTIFICATE.data == resealed(claims) == us.certify(us.verify(wheel())).data
    assert (claims["graph"]["sha256"], claims["authentication"]) == (DIGEST, "not-provided")
    assert CERTIFICATE.sha256 == hashlib.sha256(CERTIFICATE.data).hexdigest()
    assert us.replay(CERTIFICATE, GRAPH, expect_sha256=CERTIFICATE.sha256.upper())


@given(generators.cases(generators.thermal) | generators.cases(generators.mechanical))
def test_exactly_the_verified_results_are_certified_and_replay(case):
    if result := case.verify():
        assert us.replay(us.certify(result))
        assert us.replay(us.certify(result), us.decode_graph(us.encode_graph(result.graph)))
    else:
        with pytest.raises(us.CertificateError, match=f"the verdict {result.status}"):
            us.certify(result)


def test_no_changed_byte_replays_with_or_without_the_pin():
    for at, byte in enumerate(CERTIFICATE.data):
        data = CERTIFICATE.data[:at] + bytes([byte ^ 1]) + CERTIFICATE.data[at + 1 :]
        assert not replays(data, expect_sha256=CERTIFICATE.sha256)
        assert not replays(data)


def test_no_resealed_claim_replays():
    for path, old in leaves(CERTIFICATE.to_dict()):
        # The limits are a record of the issue, and no claim about the graph.
        if path[0] not in ("result_sha256", "limits"):
            forged = resealed(changed(path, "2" if old == "1" else "1"))
            assert not replays(forged, strict_toolchain=True), path


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda it: it["contracts"].pop(), "contracts"),
        (lambda it: it["contracts"][0].update(unit="nonsense"), "contracts"),
        (lambda it: it["contracts"][0].update(unit="km/s^2", scale="1000"), "contracts"),
        (lambda it: it["constraints"].pop(), "constraints"),
        (lambda it: it["assumptions"].append({"code": "a", "subject": "b"}), "assumptions"),
    ],
)
def test_a_consistent_forgery_is_a_mismatch(change, reason):
    claims = CERTIFICATE.to_dict()
    change(claims)
    outcome = us.replay(resealed(claims), GRAPH)
    assert (outcome.status, outcome.reason) == ("mismatch", reason)


def test_one_solution_of_several_does_not_replay():
    def graph(unit):
        builder = us.Builder()
        builder.output("y", +builder.input("x", unit))
        return builder.build()

    claims = us.certify(us.verify(graph("m"))).to_dict()
    claims["graph"]["sha256"] = graph(None).sha256
    claims["document"] = json.loads(us.encode_graph(graph(None)))
    claims["constraints"].remove("declaration/x/unit")
    assert us.replay(resealed(claims), graph(None)).reason == "verdict"


def conversions(factor="9/5", offset="32"):
    return parse(
        f"a = call[probe]: degC; b = rescale[{factor}] a; c = shift[{offset}] b: degF"
    ).graph()


def test_conversions_replay_and_are_listed_as_assumptions():
    certificate = us.certify(us.verify(conversions()))
    assert us.replay(certificate, us.decode_graph(us.encode_graph(conversions())))
    assert certificate.to_dict()["assumptions"] == [
        {"code": "conversion", "subject": name} for name in "bc"
    ]


@pytest.mark.parametrize(("change", "node"), [({"factor": "2"}, "b"), ({"offset": "30"}, "c")])
def test_a_changed_factor_or_offset_does_not_replay(change, node):
    certificate, other = us.certify(us.verify(conversions())), conversions(**change)
    assert us.replay(certificate, other).reason == "graph"
    claims = certificate.to_dict()
    claims["graph"]["sha256"] = other.sha256
    claims["document"] = json.loads(us.encode_graph(other))
    outcome = us.replay(resealed(claims), other)
    assert (outcome.status, outcome.reason) == ("mismatch", "contracts")
    assert f"node `make-{node}`" in outcome.message


def test_another_graph_registry_or_toolchain():
    assert us.replay(CERTIFICATE, wheel("other")).reason == "graph"
    registry = us.Registry({"bale": "480 lb"})
    assert us.replay(CERTIFICATE, GRAPH, registry=registry).reason == "registry"
    older = resealed(changed(("toolchain", "verifier"), "0.0.1"))
    assert us.replay(older, GRAPH)
    assert us.replay(older, GRAPH, strict_toolchain=True).reason == "toolchain"


def test_a_limit_makes_a_replay_unknown():
    outcome = us.replay(CERTIFICATE, GRAPH, limits=us.Limits(max_work=1))
    assert (bool(outcome), outcome.status, outcome.reason) == (False, "unknown", "work-limit")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: us.certify(GRAPH), "the result of verify"),
        (lambda: us.replay({}, GRAPH), "expected a certificate"),
        (lambda: us.replay(CERTIFICATE, GRAPH, expect_sha256="abc"), "64 hex digits"),
        (lambda: us.replay(CERTIFICATE.data + b"\n", GRAPH), "not canonical"),
        (lambda: us.replay(CERTIFICATE.data.replace(b"km/h", rb"\ud800"), GRAPH), "surrogate"),
    ],
)
def test_misuse(misuse, message):
    with pytest.raises(us.CertificateError, match=message):
        misuse()


@pytest.mark.parametrize("name", ["wheel/verified", "radiator/graph"])
def test_stored_certificates_keep_replaying(name):
    graph = FIXTURES / f"{name}.json"
    assert us.replay(graph.with_name("certificate.json"), graph, canonical=True)
    with pytest.raises(us.CertificateError, match="does not carry its graph"):
        us.replay(graph.with_name("certificate.json"))
