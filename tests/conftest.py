import pytest
from hypothesis import HealthCheck, settings

from minent import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=_core.list_instruction_sets())
def isa(request, monkeypatch):
    """Run the test with each instruction set that this processor supports."""
    monkeypatch.setenv("MINENT_ISA", request.param)
    assert _core.get_instruction_set() == request.param
    return request.param
