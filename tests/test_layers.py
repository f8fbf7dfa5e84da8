import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import mastotherm
from mastotherm.core.fingerprints import LAYERS


@pytest.fixture(scope="module")
def imports():
    """By module, those of the package that it imports, also within functions."""
    package = Path(mastotherm.__file__).parent
    paths = {module_at(path.relative_to(package.parent)): path for path in package.rglob("*.py")}
    return {name: set(imported_by(path, paths)) & paths.keys() for name, path in paths.items()}


def module_at(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def imported_by(path, modules):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in names)


def rank(module):
    """The package itself offers every part's names, so only the command line may import it."""
    return LAYERS.index(
        "cli" if module in ("mastotherm", "mastotherm.__main__") else module.split(".")[1]
    )


def test_each_part_imports_only_from_those_before_it(imports):
    assert [(a, b) for a in imports for b in imports[a] if rank(b) > rank(a)] == []


def test_no_modules_import_each_other(imports):
    TopologicalSorter(imports).prepare()


def test_only_the_store_speaks_sql():
    package = Path(mastotherm.__file__).parent
    speaking = [
        p for p in package.rglob("*.py") if re.search(r"sqlite3|\.execute", p.read_text("utf-8"))
    ]
    assert {path.parent for path in speaking} == {package / "study/store"}
