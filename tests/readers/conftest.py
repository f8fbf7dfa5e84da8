import pytest

from mastotherm import ImageOptions, read_thermogram


@pytest.fixture
def read(tmp_path):
    """From a file whose name says nothing of its format."""

    def read_bytes(content, frame=0, **options):
        (tmp_path / "file").write_bytes(content)
        return read_thermogram(tmp_path / "file", ImageOptions(**options), frame=frame)

    return read_bytes
