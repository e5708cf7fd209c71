import ctypes
import os
import subprocess
import sys
import time

import psutil
import pytest

from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.isolation import Workers


def test_a_crash_a_hang_and_a_bug_each_cost_one_item():
    def work(item):
        if item == "crash":
            ctypes.string_at(0)
        if item == "hang":
            ctypes.PyDLL(None).sleep(600)
        return 10 // item

    with Workers(2, timeout=2) as workers:
        results = list(workers.map(work, [1, "crash", 2, "hang", 0, 5]))
    assert results[0::2][:2] + results[-1:] == [10, 5, 2]
    failures = [str(result) for result in results if isinstance(result, UnreadableError)]
    assert "Segmentation fault" in failures[0]
    assert "over 2 s" in failures[1]
    assert "ZeroDivisionError" in failures[2]


def test_a_fault_that_no_item_could_escape_is_raised():
    def work(_):
        raise TrimodalError("the weights are missing")

    with Workers(1) as workers, pytest.raises(TrimodalError, match="weights are missing"):
        list(workers.map(work, [1]))


def test_items_are_taken_only_a_little_ahead_of_the_reader():
    taken = []
    items = (taken.append(number) or number for number in range(1000))
    with Workers(1) as workers:
        assert next(workers.map(abs, items, ahead=3)) == 0
    assert len(taken) < 10


def test_a_hung_child_dies_with_a_killed_parent():
    script = (
        "import ctypes, os; from trimodal.features.isolation import Workers\n"
        "hang = lambda _: (print(os.getpid(), flush=True), ctypes.PyDLL(None).sleep(600))\n"
        "list(Workers(1).map(hang, [0]))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stderr.readline()))
        assert child.pid != os.getpid()
        parent.kill()
    for _ in range(100):
        if not child.is_running() or child.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    child.kill()
    pytest.fail("the child outlived its parent")
