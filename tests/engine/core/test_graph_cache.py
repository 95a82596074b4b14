from facetui.engine.core import onnx_runtime
from facetui.engine.core.graph_cache import cached_graph


def test_a_graph_is_rewritten_again_only_if_its_copy_is_damaged_or_of_other_code(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    versions = iter([b"first", b"second", b"third"])

    def graph(module=onnx_runtime.__name__):
        return cached_graph("ab" * 32, module, lambda: next(versions))

    assert [graph(), graph()] == [b"first", b"first"]
    [file] = (tmp_path / "facetui").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert [graph(), graph(), graph("json")] == [b"second", b"second", b"third"]
    assert len(list(file.parent.iterdir())) == 1


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "facetui").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cached_graph("ab" * 32, "json", lambda: b"graph") == b"graph"
