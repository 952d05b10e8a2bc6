"""A file that is now read otherwise still gives the config that its stored golden holds."""

import pytest

from harness import Config, pipeline
from tests.harness.air import saved

TABLE = {"label": "y", "ignore": "id"}
CASES = {
    "a row that starts with #": (
        b"id,x [m],y\n1,1,a\n#2,2,b\n3,3,a\n4,4,b\n5,5,a\n6,6,b\n",
        TABLE,
        "f1cdb4990c92be0f2bdbd7debe55f2f787fb2f11554ad7892ac9d3810133a380",
    ),
    "a stray byte": (
        b"id,x [\xc2\xb5m],y\n\x81,1,a\n2,2,b\n3,3,a\n4,4,b\n5,5,a\n",
        TABLE,
        "72b5e0f6f3a51a34e48eee689773451df89fb08ea1cdcf2e4780a605c92d58f4",
    ),
    "pixels out of order": (
        b"\x81\nlabel,p2,p1\n" + b"1,2,3\n0,5,4\n" * 3,
        {},
        "81d0a0faf3cad6a77d06ddaced39ab25bb79daa4d3021cecdd855c5b56571bf9",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_an_odd_file_is_read_as_its_golden_read_it(tmp_path, name):
    content, settings, stored = CASES[name]
    config = Config(data=saved(tmp_path, "odd.csv", content), epochs=1, **settings)
    result = pipeline.run(config, lambda *_: None, signed_off=stored)
    assert result.all_passed
    assert result.config_hash == stored
