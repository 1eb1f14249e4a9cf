from datetime import date

import pytest
from packaging.version import Version

from repro_runners.environments import Release
from repro_runners.environments.choice import choose

DAYS = {"0.5.0": 2, "0.6.0rc1": 3, "0.6.0": 4, "0.6.1": 5, "0.7.0": 6}
RELEASES = [Release(Version(version), "toy", date(2025, month, 1)) for version, month in DAYS.items()]


@pytest.mark.parametrize(
    ("named", "day", "tried"),
    [
        (None, date(2025, 3, 15), ["0.5.0", "0.6.0"]),
        (None, None, ["0.7.0"]),
        (None, date(2020, 1, 1), ["0.5.0"]),
        ("0.6.0", date(2025, 9, 1), ["0.6.0"]),
        ("0.6.0", date(2025, 3, 25), ["0.6.0"]),
        ("0.6.0", date(2025, 2, 20), ["0.6.0", "0.5.0"]),
        ("0.6.0rc1", None, ["0.6.0rc1"]),
        ("0.6", None, ["0.6.0", "0.6.1"]),
        ("0.7.dev0", None, ["0.7.0", "0.6.1"]),
        ("0.6.1+12.gabcdef0", None, ["0.6.1", "0.7.0"]),
        ("0.6.0+cpu", None, ["0.6.0"]),
        ("0.6.1+cu124", None, ["0.6.1"]),
        ("0.7.0.dev20250510+cu124", None, ["0.7.0", "0.6.1"]),
        ("0.7.0a0+git1234abc", None, ["0.7.0", "0.6.1"]),
        ("0.1.0", None, ["0.5.0"]),
    ],
)
def test_the_releases_to_try(named, day, tried):
    assert [str(release.version) for release in choose(RELEASES, named, day).releases] == tried


def test_a_build_newer_than_any_release_is_noted():
    assert choose(RELEASES, "0.8.0.dev3", None).reporter_is_ahead
    assert not choose(RELEASES, "0.7.0", None).reporter_is_ahead


def test_a_report_older_than_any_release_says_so():
    assert "0.5.0, which is later than the report" in choose(RELEASES, None, date(2020, 1, 1)).remark


def test_the_nightly_serves_reports_that_are_ahead_of_every_release():
    nightly = Release(Version("0.8.0.dev9"), "toy", date(2025, 7, 1), nightly=True)
    ahead = choose([*RELEASES, nightly], "0.8.0.dev3", None)
    assert (ahead.releases, ahead.reporter_is_ahead) == ([nightly], False)
    assert choose([*RELEASES, nightly], None, None).releases == [RELEASES[-1], nightly]
    assert choose([*RELEASES, nightly], "0.7.0", None).releases == [RELEASES[-1]]


def test_among_snapshots_of_one_version_the_day_chooses():
    snapshots = [Release(Version(f"0.2.dev{day}"), "toy", date(2025, 1, day)) for day in (1, 10, 20, 30)]
    assert choose(snapshots, "0.2+git1234567", date(2025, 1, 12)).releases == snapshots[1:3]
