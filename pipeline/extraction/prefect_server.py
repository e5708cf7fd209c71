"""Which Prefect server a flow reports to: the user's, that of `trimodal ui`, or a brief one."""

import json
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import platformdirs

from trimodal.features.errors import TrimodalError
from trimodal.features.files import write_text
from trimodal.features.isolation import die_with_parent, python_command
from trimodal.features.store.sharing import exclusive

_LOOPBACK = "127.0.0.1"
_START_SECONDS = 180
_ALWAYS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # we print our own messages
}
_OUR_SERVER = {
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://127.0.0.1",  # not every page in the browser
}


def home() -> Path:
    """The folder of our server's database, which must be on a local disk."""
    named = os.environ.get("PREFECT_HOME")
    folder = Path(named).expanduser() if named else platformdirs.user_cache_path("trimodal") / "ui"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


@contextmanager
def connected() -> Iterator[None]:
    """Point Prefect, which must not be imported yet, at a server that answers.

    Only `PREFECT_API_URL` can name another's server. A Prefect profile cannot: it may be the cloud.
    """
    named = os.environ.get("PREFECT_API_URL")
    with ExitStack() as stack:
        if named:
            _configure(named)
        elif port := ui_port():
            _configure(_api(port))
        else:
            stack.enter_context(serving(0, ui=False))
        _require_answer(os.environ["PREFECT_API_URL"])
        yield


@contextmanager
def serving(port: int, *, ui: bool) -> Iterator[subprocess.Popen[bytes]]:
    """Run a server on loopback (port 0 is any free one) that ends with this process."""
    log = home() / "server.log"
    with ExitStack() as stack:
        # Two servers must not set up one database at the same time.
        with exclusive(home() / "starting.lock"), _listen(port) as listener, log.open("ab") as out:
            port = listener.getsockname()[1]
            _configure(_api(port))
            static = {"PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "static")}
            server = subprocess.Popen(
                python_command(_serve, listener.fileno(), os.getpid(), ui),
                pass_fds=[listener.fileno()],
                env=os.environ | _OUR_SERVER | static,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                process_group=0,  # it outlives a Ctrl-C, to record it
            )
            stack.callback(_stop, server)
            listener.close()
            import prefect.flow_engine  # noqa: F401  # takes seconds, as does the server's start

            if not _healthy(port, _START_SECONDS):
                raise TrimodalError(
                    f"Prefect's server did not start; {log} says why. If {home()} is on a network "
                    "disk, set PREFECT_HOME to a folder on a local one."
                )
        if ui:
            write_text(_ui_record(), json.dumps({"port": port}))
            stack.enter_context(exclusive(_ui_lock()))
        yield server


def address() -> str:
    """The page of the server that this process reports to."""
    return os.environ["PREFECT_API_URL"].removesuffix("/api")


def ui_port() -> int | None:
    """Where `trimodal ui` is listening, if it is running on this machine."""
    with exclusive(_ui_lock(), wait=False) as unclaimed:
        if unclaimed:
            return None
    with suppress(FileNotFoundError):
        port = int(json.loads(_ui_record().read_bytes())["port"])
        return port if _healthy(port, 10) else None
    return None


def _ui_record() -> Path:
    return home() / f"ui-{socket.gethostname()}.json"


def _ui_lock() -> Path:
    return _ui_record().with_suffix(".lock")


def _api(port: int) -> str:
    return f"http://{_LOOPBACK}:{port}/api"


def _configure(url: str) -> None:
    os.environ.update(_ALWAYS, PREFECT_HOME=str(home()), PREFECT_API_URL=url)
    if _LOOPBACK in url:  # clusters often set a proxy, which cannot reach this machine's loopback
        others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, [others, _LOOPBACK]))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise TrimodalError(f"cannot listen on port {port} ({error}). Try --port.") from None


def _healthy(port: int, seconds: float) -> bool:
    connection = HTTPConnection(_LOOPBACK, port, timeout=seconds)
    try:
        connection.request("GET", "/api/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def _require_answer(url: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        try:
            client.hello()
        except Exception as error:
            raise TrimodalError(
                f"the Prefect server at {url} does not answer ({error}). Start it, or unset "
                "PREFECT_API_URL to use trimodal's own."
            ) from None


def _stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        server.wait(15)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()


def _serve(descriptor: int, parent: int, ui: bool) -> None:
    die_with_parent(parent)
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not ui, final=True)
    config = uvicorn.Config(app, log_level="warning", lifespan="on", timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])
    os._exit(0)  # the database is closed, and unloading Prefect takes another second
