from tests.reports import NUMBA, blamed, evidence, findings_for

SCALED = """
    import os
    from numba import njit

    FACTOR = int(os.environ["FACTOR"])

    @njit(cache=True)
    def scaled(n, factor):
        return n * {factor}

    print("scaled", scaled(5, FACTOR))
"""
RUNS = "$ FACTOR=2 python s.py\nscaled 10\n$ FACTOR=3 python s.py\nscaled 10"


def test_a_global_frozen_into_the_cache():
    findings = findings_for(f"{NUMBA}. The second result is wrong.", SCALED.format(factor="FACTOR"), RUNS)
    (cause,) = findings.causes
    assert cause.kind == "stale-cache"
    assert "-scaled 10\n+scaled 15" in evidence(cause)
    assert "rm -rf __pycache__" in cause.next_step


def test_a_cache_that_does_its_job_is_not_blamed():
    findings = findings_for(f"{NUMBA}. The second result is wrong.", SCALED.format(factor="factor"), RUNS)
    assert (findings.verdict, blamed(findings)) == ("not-reproduced", [])
