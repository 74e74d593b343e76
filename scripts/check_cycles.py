"""Fails if the top-level modules of a crate depend on each other in a circle. Cargo refuses one between crates.

Usage: check_cycles.py CRATE_ROOT...    (each a lib.rs or main.rs)
"""

import graphlib
import re
import sys
from pathlib import Path


def code_in(file: Path) -> str:
    return re.sub(r"//.*", "", file.read_text(encoding="utf-8"))


def after_prefix(code: str, prefix: str) -> list[str]:
    """`PREFIX a::b` gives a, and `PREFIX {a::{b, c}, d}` gives a and d."""
    names = []
    for found in re.finditer(rf"(?<![\w:]){prefix}", code):
        rest = code[found.end() :]
        if not rest.startswith("{"):
            names += re.findall(r"^\w+", rest)
            continue
        group = rest[1 : rest.index(";")]
        while (flatter := re.sub(r"\{[^{}]*\}", "", group)) != group:
            group = flatter
        names += re.findall(r"(?:^|,)\s*(\w+)", group)
    return names


def dependencies(root: Path) -> dict[str, set[str]]:
    source, code = root.parent, code_in(root)
    modules = set(re.findall(r"\bmod (\w+);", code))
    # What the root exports, or calls by another name, belongs to the module that it came from.
    homes = {module: module for module in modules}
    for module, rest in re.findall(r"\buse (\w+)([^;]*);", code):
        if module in homes:
            homes = dict.fromkeys(re.findall(r"\w+", rest), homes[module]) | homes
    graph: dict[str, set[str]] = {module: set() for module in modules}
    for file in source.rglob("*.rs"):
        parts = [part for part in file.relative_to(source).with_suffix("").parts if part != "mod"]
        if parts[0] in modules and "tests" not in parts:
            names = after_prefix(code_in(file), rf"(crate::|(super::){{{len(parts)}}})")
            graph[parts[0]] |= {homes[name] for name in names if name in homes} - {parts[0]}
    return graph


def main() -> int:
    status = 0
    for root in sys.argv[1:]:
        try:
            graphlib.TopologicalSorter(dependencies(Path(root))).prepare()
        except graphlib.CycleError as error:
            print(f"{root}: modules in a circle: {' <- '.join(error.args[1])}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
