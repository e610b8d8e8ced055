import jobs
import pytest


@pytest.fixture(autouse=True)
def job_key(monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_JOB_KEY", jobs.SETTINGS["RUSHLIGHT_JOB_KEY"])
