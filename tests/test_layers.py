import re
from pathlib import Path

import mastotherm

LAYERS = """readers synthetic cohort regions quality features statistics methods evaluation scoring
report study web cli"""


def test_each_part_imports_only_from_those_before_it():
    package, layers = Path(mastotherm.__file__).parent, LAYERS.split()
    rank = {name: number for number, name in enumerate(layers)}
    for path in package.rglob("[!_]*.py"):
        own = rank.get(path.relative_to(package).parts[0], -1)
        imported = re.findall(r"from mastotherm(?:\.| import )(\w+)", path.read_text("utf-8"))
        assert [name for name in imported if rank.get(name, -1) > own] == [], path
