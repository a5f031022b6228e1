import pytest

from wfstate_local.data_folder import DataFolder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where `serving(tmp_path)` keeps its data too. WFSTATE_URL names it."""
    monkeypatch.setenv("WFSTATE_URL", f"file:{tmp_path / 'data'}")
    return DataFolder(tmp_path / "data")
