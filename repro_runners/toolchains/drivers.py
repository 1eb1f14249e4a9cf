"""Helps a toolchain write the line that compiles a kernel."""

import ast

from repro_runners.scripts import source

Definition = ast.FunctionDef | ast.ClassDef


def decorator(definition: Definition, *names: str) -> tuple[str, bool]:
    """The text of the decorator with one of these names, if any, and whether it has positional arguments."""
    for node in definition.decorator_list:
        if source.dotted(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2] in names:
            return ast.unparse(node), isinstance(node, ast.Call) and bool(node.args)
    return "", False


def sample_arguments(definition: Definition) -> str:
    """An array for each parameter that is used as one, and a small integer for the others."""
    ranks: dict[str, int] = {}
    for node in ast.walk(definition):
        match node:
            case ast.Subscript(value=ast.Name(id=name), slice=index):
                ranks[name] = max(ranks.get(name, 1), len(index.elts) if isinstance(index, ast.Tuple) else 1)
            case ast.Attribute(value=ast.Name(id=name)) | ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)]):
                ranks.setdefault(name, 1)
    parameters = definition.args.args if isinstance(definition, ast.FunctionDef) else []
    return ", ".join(f"np.ones({(4,) * ranks[p.arg]})" if p.arg in ranks else "2" for p in parameters)
