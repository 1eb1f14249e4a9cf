import pytest

from bot.service import server
from repro_runners.settings import RunnerSettings


@pytest.mark.parametrize(("variable", "in_the_server", "elsewhere"), [("", 5, 100), ("100", 100, 100), ("20", 20, 20)])
def test_a_servers_trials_give_way_unless_the_operator_chooses(monkeypatch, variable, in_the_server, elsewhere):
    monkeypatch.setenv("REPROBOT_CPU_WEIGHT", variable)
    assert (server.settings_for_trials().cpu_weight, RunnerSettings().cpu_weight) == (in_the_server, elsewhere)
