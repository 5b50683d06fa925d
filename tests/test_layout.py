"""The four packages stay easy to search."""

import ast
from collections import defaultdict

import pytest

from testkit.harness import ROOT

PACKAGES = "passby", "edge_node", "central_hub", "roadside"


@pytest.mark.parametrize("package", PACKAGES)
def test_at_most_three_modules_lie_directly_in_a_package(package):
    modules = {path.stem for path in (ROOT / package).glob("*.py")}
    assert "__init__" in modules
    assert len(modules - {"__init__", "__main__"}) <= 3, modules


def test_no_public_class_name_is_used_twice():
    files = defaultdict(list)
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    files[node.name].append(str(path.relative_to(ROOT)))
    assert "Vote" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
