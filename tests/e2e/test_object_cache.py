"""The script that keeps compiled objects reuses one only for the same code in the same columns."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "templates/native/cached.sh"


@pytest.mark.parametrize("file", ["shop.c", "shop.h"])
@pytest.mark.parametrize("old, new, objects", [("1;", "1; // one", 1), ("1;", "2;", 2), ("= 1", "=   1", 2)])
def test_an_object_is_compiled_again_unless_only_a_comment_is_new(tmp_path, file, old, new, objects):
    (tmp_path / "shop.h").write_text("int least = 1;\n")
    (tmp_path / "shop.c").write_text('#include <stdio.h>\n#include "shop.h"\nint price = 1;\n')
    compile_it = ["sh", SCRIPT, tmp_path / "objects", "cc", "-g", "-c", "shop.c"]
    subprocess.run(compile_it, cwd=tmp_path, check=True)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    subprocess.run(compile_it, cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("objects/*.sum"))) == objects
