import pytest

from bot.runtime import pace
from bot.runtime.pace import BURST, Pace


def test_a_space_rests_in_proportion_to_what_it_used_past_a_burst(monkeypatch):
    def delays_at(seconds):
        monkeypatch.setattr(pace, "monotonic", lambda: seconds)
        return shares.delay("busy"), shares.delay("quiet")

    shares = Pace(0.25)
    assert delays_at(100) == (0, 0)
    shares.charge("busy", BURST)
    assert delays_at(100) == pytest.approx((0, 0))
    shares.charge("busy", 1)
    assert delays_at(101) == pytest.approx((3, 0))
    assert delays_at(500) == (0, 0)
    shares.charge("busy", BURST + 1)  # a long quiet earns no longer burst
    assert delays_at(500) == pytest.approx((4, 0))
