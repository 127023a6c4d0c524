import pytest
from released.sample import write_sample


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Work in a folder that holds the sample's files."""
    folder = tmp_path_factory.mktemp("shop")
    write_sample(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield folder
