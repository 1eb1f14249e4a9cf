"""Records as passes what torch.compile does to a graph, down to each decomposition and lowering."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import inspect
import re
import sys
from typing import Any, Callable

from .. import hooks, passes

_CLUTTER = re.compile(r"(?m);  [\w =]+ = None$|^ *(?:#.*)?\n")
_KERNEL = re.compile(r"(?s)extern \"C\".*?(?=\'\'\')|def call\(.*?(?=\n\n)")
_CAPTURE_CALLERS = tuple(
    f"torch._functorch.{name}"
    for name in ("aot_autograd", "_aot_autograd.jit_compile_runtime_wrappers", "_aot_autograd.graph_compile")
)
_UNOBSERVED = {
    "joint_graph": ("constant_fold_uniform_value",),
    "post_grad": ("remove_noop_ops", "reorder_for_locality", "reinplace_inplaceable_ops"),
}
"""The passes of releases that do not run each through an observer."""
_MAX_LOWERED = 4000

_dynamo_graphs: list[str] = []
_tracing: list[bool] = []


def text(graph_module: Any) -> str:
    return _CLUTTER.sub("", graph_module.graph.python_code("self", verbose=True).src)


def watch() -> None:
    hooks.after_import(_remember_dynamos_graph, "torch._dynamo.output_graph")
    hooks.after_import(_watch_capture, *_CAPTURE_CALLERS)
    hooks.after_import(_watch_decompositions, "torch.fx.experimental.proxy_tensor")
    hooks.after_import(_watch_graph_passes, "torch._inductor.fx_passes.post_grad")
    hooks.after_import(_watch_lowering, "torch._inductor.graph")
    hooks.after_import(_watch_scheduler, "torch._inductor.scheduler")


def _run(
    name: str, before: Callable[[], str], work: Callable[[], Any], after: Callable[[Any], str], code: Any = None
) -> Any:
    with passes.closing_on_error():
        passes.enter(name, _if_printable(before))
        passes.applies(code)
        result = work()
        passes.leave(name, _if_printable(lambda: after(result)))
    return result


def _if_printable(printer: Callable[[], str]) -> str | None:
    with contextlib.suppress(Exception):
        return printer()
    return None


def _remember_dynamos_graph(module: Any) -> None:
    hooks.before(module.OutputGraph, "call_user_compiler", lambda _, graph, *__: _dynamo_graphs.append(text(graph)))


def _watch_capture(module: Any) -> None:
    def capture(original: Any, *args: Any, **kwargs: Any) -> Any:
        _tracing.append(True)
        try:
            work = functools.partial(original, *args, **kwargs)
            return _run("AOTAutograd", _dynamo_graphs.pop, work, lambda r: text(r[0] if isinstance(r, tuple) else r))
        finally:
            _tracing.pop()

    for name in ("aot_dispatch_base_graph", "aot_dispatch_autograd_graph"):
        hooks.wrap(module, name, capture)


def _watch_decompositions(module: Any) -> None:
    def decompose(original: Any, mode: Any, operator: Any, args: Any, kwargs: Any) -> Any:
        work = functools.partial(original, mode, operator, args, kwargs)
        table = getattr(mode, "decomposition_table", None) or getattr(module, "CURRENT_DECOMPOSITION_TABLE", {})
        table = table.get({}) if isinstance(table, contextvars.ContextVar) else table
        if not _tracing or operator not in table:  # Inductor traces its patterns too
            return work()
        nodes = mode.tracer.graph.nodes
        count = len(nodes)

        def made(result: Any) -> str:
            added = [node for node, _ in zip(reversed(nodes), range(len(nodes) - count))][::-1]
            return "\n".join(map(_call, added)) if result is not NotImplemented else _signature(operator, args)

        return _run(f"decomposition of {operator}", lambda: _signature(operator, args), work, made, table[operator])

    hooks.wrap(module, "maybe_handle_decomp", decompose)


def _signature(operator: Any, args: Any) -> str:
    shown = (f"{one.dtype}{list(one.shape)}" if hasattr(one, "shape") else repr(one)[:80] for one in args)
    return f"{operator}({', '.join(shown)})"


def _call(node: Any) -> str:
    arguments = [*map(str, node.args), *(f"{name}={value}" for name, value in node.kwargs.items())]
    return f"{node.name} = {node.target}({', '.join(arguments)})"


def _watch_graph_passes(_: Any) -> None:
    def observed(original: Any, observer: Any, function: Any) -> Any:
        name = ".".join(filter(None, [observer.subsystem, observer.passname]))
        return _on_graph(name, observer.gm, functools.partial(original, observer, function), function)

    def unobserved(name: str, position: int, original: Any, *args: Any) -> Any:
        graph = args[position]
        return _on_graph(name, getattr(graph, "owning_module", graph), functools.partial(original, *args), original)

    matcher = sys.modules["torch._inductor.pattern_matcher"]
    for sort in ("Lowering", "Graph", "Replacement"):
        hooks.before(getattr(matcher, f"{sort}PatternEntry", None), "apply", _note_pattern)
    observer = getattr(matcher, "GraphTransformObserver", None)
    if hasattr(observer, "apply_gm_pass"):
        hooks.wrap(observer, "apply_gm_pass", observed)
        hooks.wrap(observer, "apply_graph_pass", observed)
        return
    hooks.wrap(matcher.PatternMatcherPass, "apply", functools.partial(unobserved, "pattern_matcher", 1))
    for module, functions in _UNOBSERVED.items():
        for function in functions:
            wrapper = functools.partial(unobserved, f"{module}.{function}", 0)
            hook = functools.partial(hooks.wrap, name=function, wrapper=wrapper)
            hooks.after_import(hook, f"torch._inductor.fx_passes.{module}")


def _note_pattern(entry: Any, *_: Any) -> None:
    """One pass tries hundreds of patterns. A replacement's own function is kept only by its check."""
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
        passes.applies(
            getattr(entry, "handler", None) or inspect.getclosurevars(entry.extra_check).nonlocals["search_fn"]
        )


def _on_graph(name: str, graph_module: Any, work: Callable[[], Any], code: Any = None) -> Any:
    return _run(name, lambda: text(graph_module), work, lambda _: text(graph_module), code)


def _watch_lowering(module: Any) -> None:
    def lower_all(original: Any, graph: Any, *args: Any) -> Any:
        return _on_graph("lowering", graph.module, functools.partial(original, graph, *args))

    def lower(original: Any, graph: Any, operator: Any, *args: Any) -> Any:
        work = functools.partial(original, graph, operator, *args)
        if type(operator).__name__ != "OpOverload":
            return work()
        lowering = module.lowerings.get(operator)
        return _run(f"lowering of {operator}", lambda: _call(graph.current_node), work, _loop_body, lowering)

    def generate(original: Any, graph: Any) -> Any:
        def kernels(result: Any) -> str:
            return "\n".join(_KERNEL.findall(getattr(result[0], "value", result[0])))

        return _run("codegen", lambda: text(graph.module), functools.partial(original, graph), kernels)

    hooks.wrap(module.GraphLowering, "run", lower_all)
    hooks.wrap(module.GraphLowering, "call_function", lower)
    hooks.wrap(module.GraphLowering, "codegen", generate)


def _loop_body(lowered: Any) -> str:
    whole = str(lowered)[:_MAX_LOWERED]
    body = re.search(r"(?s)def inner_fn.*?return [^\n]*", whole)
    return body[0] if body else whole


def _watch_scheduler(module: Any) -> None:
    def listed(nodes: Any) -> str:
        origins = ((one, {o.name for part in one.get_nodes() for o in part.node.origins}) for one in nodes)
        return "\n".join(f"{one.get_name()}: {', '.join(sorted(names))}" for one, names in origins)

    def fuse(original: Any, scheduler: Any, *nodes: Any) -> Any:
        work = functools.partial(original, scheduler, *nodes)
        return _run("fusion", lambda: listed(scheduler.nodes), work, lambda fused: listed(fused or scheduler.nodes))

    def schedule(original: Any, *args: Any) -> Any:
        return _run("scheduler", str, functools.partial(original, *args), lambda _: "")

    hooks.wrap(module.Scheduler, "__init__", schedule)
    hooks.wrap(module.Scheduler, "fuse_nodes", fuse)
