"""Will two runs of a script have the same inputs?"""

import re

from repro_runners.model import Script


def draws_numbers(script: Script) -> bool:
    """A layer of a network draws its weights."""
    return any(re.search(r"rand|normal|uniform|dropout|bernoulli|nomial|\bnn\b", text) for text in script.sources)


def sets_a_seed(script: Script) -> bool:
    return any(re.search(r"seed\(|(?:_rng|RandomState|[Kk]ey)\([^)]", text) for text in script.sources)
