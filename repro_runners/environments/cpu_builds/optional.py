"""Leaves out the optional packages that cannot be had beside a CPU build."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace

from repro_runners.environments.request import EnvironmentSpec
from repro_runners.environments.uv import Unresolvable


def with_what_resolves(
    request: EnvironmentSpec, extra_packages: Iterable[str], resolve: Callable[[EnvironmentSpec], object]
) -> EnvironmentSpec:
    """A package that the reporter pins is not left out: the caller then tries again with no pins."""
    listed = request.listed_imports(extra_packages)
    spare = sorted(module for module, packages in listed.items() if request.pins.keys().isdisjoint(packages))
    if not spare:
        return request
    with contextlib.suppress(Unresolvable):
        resolve(request)
        return request
    kept = replace(request, imports=request.imports - set(spare))
    resolve(kept)
    for module in spare:
        with contextlib.suppress(Unresolvable):
            resolve(larger := replace(kept, imports=kept.imports | {module}))
            kept = larger
    return kept
