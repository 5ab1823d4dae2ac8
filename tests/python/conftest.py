import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(autouse=True, scope="package")
def _own_code_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ULPBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
