import io
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest

from trimodal.features.errors import TrimodalError
from trimodal.features.weights import FromMaker, InPackage, OnHub, Pin, Weights

FILES = ("model.safetensors|model-*.safetensors", "config.json", "extra.json|")
OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TRIMODAL_ASSETS", str(tmp_path / "assets"))
    monkeypatch.setenv("TRIMODAL_STUDY", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    """Serves `server.body`, and announces `server.more` bytes beyond it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests += 1
            self.send_response(httpd.status)
            self.send_header("Content-Length", str(len(httpd.body) + httpd.more))
            self.end_headers()
            self.wfile.write(httpd.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.body, httpd.more, httpd.status, httpd.requests = b"weights", 0, 200, 0
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/file"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the hub's client, with two revisions of one model."""
    cache = tmp_path / "hub/models--maker--model"
    content = {OLD: "old", NEW: "new"}

    def download(name, revision, allow_patterns):
        folder = cache / "snapshots" / (revision or NEW)
        write(folder, dict.fromkeys(allow_patterns, content[revision or NEW]))
        if revision is None:
            write(cache / "refs", {"main": NEW})
        return str(folder)

    def listing(name, revision):
        if name != "maker/model" or (revision or NEW) not in content:
            raise OSError("404")
        return ["README.md", "config.json", "model.safetensors", "onnx/config.json"]

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", listing)
    return OnHub("maker/model", files=FILES)


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def test_a_model_has_one_digest_from_the_hub_a_folder_or_the_assets(hub, tmp_path):
    assert not hub.on_disk()
    pin = hub.pin()
    assert (hub.on_disk(), pin.revision) == (True, NEW)
    assert sorted(path.name for path in hub.fetch().iterdir()) == [
        "config.json",
        "model.safetensors",
    ]
    write(shutil.copytree(hub.fetch(), tmp_path / "mine"), {"README.md": "notes"})
    assert OnHub("mine", files=FILES).pin() == Pin(pin.digest)
    asset = shutil.copytree(hub.fetch(), tmp_path / "assets/maker/model")
    assert hub.fetch(pin) == asset
    write(asset, {"extra.json": "counts"})
    assert hub.pin().digest != pin.digest


def test_a_pin_brings_back_its_own_revision_or_fails(hub, tmp_path):
    old = write(tmp_path / "old", {"config.json": "old", "model.safetensors": "old"})
    digest = OnHub(str(old), files=FILES).pin().digest
    assert hub.fetch().name == NEW
    assert hub.fetch(Pin(digest, OLD)).name == OLD
    for revision in None, "c" * 40, NEW, f"../{OLD}":
        with pytest.raises(TrimodalError, match="not the maker/model that these features"):
            hub.fetch(Pin(digest, revision))


def test_a_model_that_cannot_be_had_says_what_where_from_and_where_to(hub, tmp_path):
    with pytest.raises(TrimodalError) as raised:
        OnHub("maker/other", files=FILES).fetch()
    for part in "model.safetensors", "huggingface.co/maker/other", f"{tmp_path}/assets/maker/other":
        assert part in str(raised.value)


def test_a_users_path_is_never_taken_for_a_hub_name(hub, tmp_path):
    with pytest.raises(TrimodalError, match=f"no folder {tmp_path}/absent"):
        OnHub("./absent", files=FILES).fetch()
    folder = write(tmp_path / "part", {"model-00001-of-00002.safetensors": ""})
    with pytest.raises(TrimodalError, match=r"lacks config\.json"):
        OnHub("part", files=FILES).fetch()
    write(folder, {"config.json": ""})
    assert not OnHub("part", files=FILES).on_disk()
    write(folder, {"model-00002-of-00002.safetensors": ""})
    assert OnHub("part", files=FILES).on_disk()


def test_a_file_that_changed_is_not_the_pinned_one(tmp_path):
    write(tmp_path, {"vectors.txt": "one"})
    pin = Weights("vectors.txt").pin()
    write(tmp_path, {"vectors.txt": "two"})
    with pytest.raises(TrimodalError, match="is not the vectors"):
        Weights("vectors.txt").fetch(pin)


def test_a_file_in_a_package():
    assert InPackage("decoder.py", package="json", install="x").fetch().name == "decoder.py"
    with pytest.raises(TrimodalError, match="pip install 'x'"):
        InPackage("absent", package="json", install="x").fetch()


def test_a_download_happens_once_and_never_where_the_assets_have_it(server, tmp_path):
    weights = FromMaker("maker/a.pt", url=server.url)
    assert weights.fetch(weights.pin()).read_bytes() == b"weights"
    write(tmp_path / "assets/maker", {"b.pt": "mine"})
    assert FromMaker("maker/b.pt", url=server.url).fetch().read_text() == "mine"
    assert server.requests == 1


@pytest.mark.parametrize(
    ("fault", "options", "cause"),
    [
        ({"more": 5}, {}, "broke off"),
        ({"status": 404}, {}, "404"),
        ({}, {"archive": True}, "not a zip"),
    ],
)
def test_a_broken_download_leaves_nothing(server, tmp_path, fault, options, cause):
    vars(server).update(fault)
    weights = FromMaker("maker/a.pt", url=server.url, **options)
    with pytest.raises(TrimodalError, match=cause) as raised:
        weights.fetch()
    assert server.url in str(raised.value)
    assert f"{tmp_path}/assets/maker/a.pt" in str(raised.value)
    assert not weights.on_disk()
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_only_the_named_members_leave_an_archive_and_only_into_its_folder(server, tmp_path, kind):
    members = {"../../../a.pt": b"A", "release/dict.txt": b"B", "../other": b"C"}
    packed = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            link = tarfile.TarInfo("dict.txt")
            link.type, link.linkname = tarfile.SYMTYPE, "../other"
            archive.addfile(link)
            for name, data in members.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    server.body = packed.getvalue()
    folder = FromMaker("bert", files=("a.pt", "dict.txt"), url=server.url, archive=True).fetch()
    written = {
        p: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file() and p.suffix != ".lock"
    }
    assert written == {folder / "a.pt": b"A", folder / "dict.txt": b"B"}
    with pytest.raises(TrimodalError, match=r"holds no b\.pt"):
        FromMaker("b.pt", url=server.url, archive=True).fetch()


def test_planning_with_any_extractor_loads_nothing_heavy():
    code = """
import sys
from trimodal.features.extractors import EXTRACTORS
for name in EXTRACTORS.builtin.keys() - {"imported"}:
    kind = EXTRACTORS[name]
    settings = kind.settings_type(**({"vectors": "a.txt"} if name == "glove" else {}))
    [weights.on_disk() for weights in kind(settings).weights().values()]
print(sorted({"torch", "transformers", "av", "cv2", "nltk", "opensmile"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
