"""Child processes for native code, so that a crash or a hang costs one clip and no more."""

import contextlib
import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self, TypeVar

import cloudpickle

from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.hardware import cores

A = TypeVar("A")
R = TypeVar("R")

_PR_SET_PDEATHSIG = 1
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)


def die_with_parent(parent: int, how: signal.Signals = signal.SIGKILL) -> None:
    """Send this process a signal when the process `parent`, which started it, ends in any way.

    On Linux the kernel does it, even inside a native call that hangs; there it is the end of the
    thread that started this process that counts.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), how)

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(how))
        if os.getppid() == parent:
            return
    threading.Thread(target=watch, daemon=True).start()


def python_command(function: Callable[..., object], *numbers: int) -> list[str]:
    """A command that calls one of our functions in a new interpreter with this one's import path.

    Unlike `multiprocessing`, it does not run the user's script again.
    """
    name = function.__name__
    setup = f"import gc, sys; gc.set_threshold{gc.get_threshold()}; sys.path[:] = sys.argv[1:]"
    call = f"from {function.__module__} import {name}; {name}(*{numbers})"
    return [sys.executable, "-c", f"{setup}; {call}", *sys.path]


class Workers:
    """Single-threaded child processes, each started when it is first needed."""

    def __init__(self, count: int | None = None, timeout: float = 600.0) -> None:
        self.count = count or cores()
        self.timeout = timeout
        self._threads = ThreadPoolExecutor(self.count)  # each waits on a child of its own
        self._children: dict[int, _Child] = {}
        self._closed = False

    def map(
        self, function: Callable[[A], R], items: Iterable[A], ahead: int = 0
    ) -> Iterator[R | UnreadableError]:
        """Call a function on each item, in order, working `ahead` items in front of the reader.

        An item that crashes its process, hangs, or raises anything but a `TrimodalError` of another
        kind gives an `UnreadableError`. The function is sent to each child once, so an object that
        it is bound to keeps what it loads.
        """
        sent = cloudpickle.dumps(function)
        running: deque[Future[Any]] = deque()
        try:
            for item in items:
                running.append(self._threads.submit(self._call, sent, item))
                if len(running) > ahead + 2 * self.count:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()

    def close(self) -> None:
        """End every child now."""
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in list(self._children.values()):
            child.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, function: bytes, item: object) -> object:
        # A child may die of an earlier clip or of the system's memory, so a crash must repeat.
        ending = ""
        for _ in range(2):
            child = self._children.get(threading.get_ident())
            if child is None or child.process.poll() is not None:
                child = self._children[threading.get_ident()] = _Child()
            if self._closed:
                child.kill()
            try:
                answer = child.call(function, item, self.timeout)
            except TimeoutError:
                child.kill()
                return UnreadableError(
                    f"reading it took over {self.timeout:g} s (runtime.clip_timeout)"
                )
            except (EOFError, OSError):
                child.kill()
                ending = child.ending()
                continue
            if isinstance(answer, TrimodalError) and not isinstance(answer, UnreadableError):
                raise answer
            return answer
        return UnreadableError(f"reading it crashed the process ({ending})")


def attempt(function: Callable[[A], R], item: A) -> R | UnreadableError:
    """Call a function here, and blame on the item whatever is not known to be everyone's fault."""
    try:
        return function(item)
    except UnreadableError as error:
        return error
    except TrimodalError:
        raise
    except ImportError as error:
        raise TrimodalError(f"a package is missing or broken: {error}") from error
    except Exception as error:
        return UnreadableError(f"{type(error).__name__}: {error}")


class _Child:
    def __init__(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                python_command(_serve, theirs.fileno(), os.getpid()),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,
                env=os.environ | _ONE_THREAD,
                process_group=0,  # Ctrl-C is the parent's to handle
            )
        self.knows: set[int] = set()

    def call(self, function: bytes, item: object, timeout: float) -> object:
        number = hash(function)
        if number not in self.knows:
            self._learn(number, function)
        self.pipe.send((number, item))
        if not self.pipe.poll(timeout):
            raise TimeoutError
        return self.pipe.recv()

    def _learn(self, number: int, function: bytes) -> None:
        try:
            self.pipe.send((number, function))
            self.pipe.recv()
        except (EOFError, OSError):
            self.kill()
            raise TrimodalError(f"a worker process could not start ({self.ending()})") from None
        self.knows.add(number)

    def kill(self) -> None:
        """End it, with any program that it runs."""
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def ending(self) -> str:
        code = self.process.wait()
        return f"exit status {code}" if code >= 0 else str(signal.strsignal(-code))


def _serve(descriptor: int, parent: int) -> None:
    die_with_parent(parent)
    pipe = Connection(descriptor)
    functions: dict[int, Callable[[Any], object]] = {}
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            number, payload = pipe.recv()
            if number not in functions:
                functions[number] = pickle.loads(payload)  # from our parent, on a private pipe
                pipe.send(None)
                continue
            try:
                pipe.send(attempt(functions[number], payload))
            except TrimodalError as error:
                pipe.send(TrimodalError(str(error)))
