import json
import os
import signal
from contextlib import suppress

import pytest

from tests.pipeline.studies import features_of, wait_until

pytest.importorskip("distributed", reason="needs the dask extra")


def test_a_cluster_that_loses_a_worker_gives_the_features_of_a_local_run(lab):
    lab.corpus(range(48))
    contact = lab.root / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(contact)]
    worker = ["dask", "worker", *local, "--nthreads", "1", "--no-nanny"]
    cluster = [lab.start("dask", "scheduler", *local, "--port", "0", cwd=lab.root)]
    try:
        cluster += [lab.start(*worker, cwd=lab.root, TRIMODAL_TOY_SECONDS=0.2) for _ in range(2)]
        for process in cluster[1:]:
            assert any("Registered to" in line for line in process.stdout)
        study = lab.study(runtime={"scheduler": json.loads(contact.read_text())["address"]})
        run = lab.start("dvc", "repro", "extract", cwd=study)
        wait_until(lambda: any(lab.store.glob("octets-*/*.h5")) or run.poll())
        cluster[1].kill()
        assert len(list(lab.store.glob("octets-*/*.h5"))) < 6
        said = run.communicate(timeout=180)[0]
        assert run.returncode == 0, said
    finally:
        for process in cluster:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
    assert 48 <= lab.computed()["octets"] <= 48 + 8

    lab.extract(alone := lab.study("alone"), TRIMODAL_STORE=lab.root / "another-store")
    assert features_of(study) == features_of(alone)
