import pytest


@pytest.fixture(autouse=True)
def short_lived(monkeypatch):
    """These suites end long before the optimising compiler pays for itself. On one core the collector is serial."""
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=1")
