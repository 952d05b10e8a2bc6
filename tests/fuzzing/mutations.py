"""Damage that keeps a document's syntax, and so gets past the first lines of its reader."""

import copy
import json
import re
import struct

import onnx
from google.protobuf.message import DecodeError

_TEXTS = (
    *("", " ", "0", "1", "-1", "1/0", "0/1", "1/2", "1e999", "-1e-999", "nan", "inf", "1/180*pi"),
    *("9" * 41, "1" + "0" * 39, "٣", "²", "a" * 257, "\0", "\n", "\ud800", "é", "x[0]", "a.b"),
    *("degC", "delta_degC", "degF", "K", "deg", "%", "m^64", "m^(1/12)", "1e300 m", "1 0", "0 0"),
)
_JSON = (None, True, 0, 1, -1, 2**31, 2**53, 10**30, 0.5, 1e308, [], [[]], [None], {}, *_TEXTS)
_INTEGERS = (0, 1, 2, 3, 4, 7, 8, 9, 16, -1, -2, -5, 25, 10_001, 2**31 - 1, 2**40, 2**63 - 1)
_FLOATS = (0.0, 1.0, -1.0, 0.5, 3.6, 273.15, 1e-45, 3e38, float("inf"), float("nan"))
_CELLS = (*_TEXTS[:14], '"', "1,5", "1 000", "x [", "[m]", "t [°F]", "(kg)", "5 %", "label", "id")
_SCHEMAS = sorted(onnx.defs.get_all_schemas(), key=lambda it: (it.domain, it.name))
# Protobuf will not store text that is not UTF-8, so this is swapped for such bytes afterwards.
_NOT_UTF8 = "~?~"


def of_json(data, draw):
    try:
        holder = [json.loads(data)]
        slots = list(_slots(holder))
    except (ValueError, RecursionError):
        return data
    parent, key = draw.choice(slots)
    alike = [it[at] for it, at in slots if at == key]
    others = [it[at] for it, at in slots if type(it[at]) is type(parent[key])]
    chosen = copy.deepcopy(draw.choice(draw.choice((_JSON, alike, alike, others))))
    action = draw.randrange(10) if parent is not holder else 9
    if action == 0:
        del parent[key]
    elif action == 1 and isinstance(parent, list):
        parent.insert(key, chosen)
    elif action == 1:
        parent[draw.choice(_TEXTS)] = parent.pop(key)
    elif action == 2 and isinstance(parent[key], str):
        return data.replace(json.dumps(parent[key]).encode(), json.dumps(chosen).encode())
    else:
        parent[key] = chosen
    return json.dumps(holder[0], separators=(",", ":")).encode()


def _slots(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _slots(parent[key])


def of_cells(data, draw):
    """Also for any other text made of words."""
    parts = re.split(rb"([,;\n */^()])", data)
    at = draw.randrange(len(parts))
    new = draw.choice((draw.choice(parts), draw.choice(_CELLS).encode()))
    if draw.randrange(8) == 0 and parts[at]:
        return data.replace(parts[at], new)
    return b"".join([*parts[:at], new, *parts[at + 1 :]])


def of_words(data, draw):
    """For binary files of little-endian fields, and those that are JSON."""
    if (changed := of_json(data, draw)) != data:
        return changed
    at = draw.randrange(min(len(data), draw.choice((64, len(data)))) // 4 + 1) * 4
    return data[:at] + struct.pack("<q", draw.choice(_INTEGERS))[:4] + data[at + 4 :]


def of_model(data, draw):
    try:
        model = onnx.ModelProto.FromString(data)
        changes = (_change_field, _change_field, _change_operator, _change_operator, _rename)
        (draw.choice(changes) if model.graph.node else _change_field)(model, draw)
    except (DecodeError, ValueError, TypeError):  # Protobuf refuses what does not fit a field.
        return data
    return model.SerializeToString().replace(_NOT_UTF8.encode(), b"\xff?\xfe")


def _rename(model, draw):
    """Everywhere, so that the graph stays connected."""
    node = draw.choice(model.graph.node)
    old = draw.choice((node.name, model.graph.name, *node.input, *node.output))
    new = draw.choice(draw.choice(([_NOT_UTF8], _TEXTS)))
    for message in _messages(model):
        if getattr(message, "name", None) == old:
            message.name = new
        if isinstance(message, onnx.NodeProto):
            for names in (message.input, message.output):
                names[:] = [new if it == old else it for it in names]


def _change_operator(model, draw):
    """Another operator, in a form that its schema allows."""
    node, schema = draw.choice(model.graph.node), draw.choice(_SCHEMAS)
    names = [it.name for it in (*model.graph.input, *model.graph.initializer)] + [*node.input] * 4
    count = draw.randint(schema.min_input, min(schema.max_input, schema.min_input + 3))
    node.op_type, node.domain = schema.name, schema.domain
    node.input[:] = [*node.input, *draw.choices(names or [""], k=count)][:count]
    del node.attribute[:]
    integers, floats = draw.choices(_INTEGERS[:11], k=draw.randrange(4)), draw.choices(_FLOATS, k=3)
    for name, wanted in sorted(schema.attributes.items()):
        if wanted.required or draw.randrange(3) == 0:
            given = {
                "INT": {"i": draw.choice(_INTEGERS)},
                "INTS": {"ints": integers},
                "FLOAT": {"f": floats[0]},
                "FLOATS": {"floats": floats[: draw.randrange(4)]},
                "STRING": {"s": draw.choice((wanted.default_value.s, b"ij,jk", b"\xff"))},
            }
            node.attribute.add(name=name, type=int(wanted.type), **given.get(wanted.type.name, {}))


def _change_field(model, draw):
    messages = list(_messages(model))
    kind = draw.choice(sorted({it.DESCRIPTOR.name for it in messages}))
    message = draw.choice([it for it in messages if it.DESCRIPTOR.name == kind])
    present = [field for field, _ in message.ListFields()]
    field = draw.choice(present if present and draw.randrange(5) else message.DESCRIPTOR.fields)
    content = getattr(message, field.name)
    is_list = hasattr(content, "extend")
    if draw.randrange(6) == 0:
        if is_list and content:
            del content[draw.randrange(len(content))]
        else:
            message.ClearField(field.name)
    elif field.message_type:
        alike = [it for it in messages if it.DESCRIPTOR is field.message_type]
        donor = copy.deepcopy(draw.choice(alike)) if alike else None
        target = content.add() if is_list else content
        target.CopyFrom(donor) if donor else target.SetInParent()
    elif not is_list:
        setattr(message, field.name, _scalar(field, content, model, draw))
    else:
        at = draw.randrange(len(content) + 1)
        content[at : at + 1] = [_scalar(field, b"", model, draw)]


def _scalar(field, old, model, draw):
    if field.type == field.TYPE_STRING:
        names = [name for it in model.graph.node for name in (*it.input, *it.output)]
        return draw.choice(draw.choice((names or [""], (*_TEXTS, *[_NOT_UTF8] * 16))))
    if field.type == field.TYPE_BYTES:
        number = draw.choice(
            (struct.pack("<f", draw.choice(_FLOATS)), struct.pack("<q", draw.choice(_INTEGERS)))
        )
        return draw.choice(
            (number + old[len(number) :], number * (len(old) // len(number)), b"\xff")
        )
    return draw.choice(
        _FLOATS if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE) else _INTEGERS
    )


def _messages(message):
    yield message
    for field, content in message.ListFields():
        if field.message_type:
            for it in content if hasattr(content, "extend") else [content]:
                yield from _messages(it)
