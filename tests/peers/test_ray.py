"""Two replicas on a real Ray cluster."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
from support import listening, unavailable, wait_until

# Ray asks the cloud's metadata address where it runs, so the test has a network of its own, with only loopback.
ALONE = ["unshare", "--user", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def test_a_killed_replica_costs_no_new_request_and_comes_back(tmp_path):
    if sys.platform != "linux" or subprocess.run([*ALONE, "true"]).returncode:
        unavailable("This needs Linux's network namespaces, and iproute2.")
    subprocess.run(
        [*ALONE, sys.executable, __file__, tmp_path / "log"],
        check=True,
        timeout=280,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def replicas():
    found = set()
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # loading the model is what maps its packed weights
            if "ServeReplica" in " ".join(each.cmdline()) and any(
                m.path.endswith(".weights") for m in each.memory_maps()
            ):
                found.add(each)
    return found


def kill_one_replica(log):
    subprocess.run([sys.executable, "-m", "gpt_decoder", "generate", "Il", "--model", "french-tiny"], check=True)
    command = sys.executable, "-m", "gpt_decoder", "serve", "--model", "french-tiny", "--replicas", 2
    with log.open("w") as errors, listening(*command, stderr=errors) as url:

        def answered():
            return httpx2.post(
                f"{url}/v1/completions", json={"model": "french-tiny", "prompt": "Il"}, timeout=120
            ).is_success

        # One replica answers before the other is ready. To kill either of them by then would make the start fail.
        wait_until(lambda: b"2 replicas answer" in log.read_bytes(), seconds=120)
        wait_until(answered)
        killed, survivor = replicas()
        killed.kill()
        outcomes = [answered() for _ in range(20)]
        assert all(outcomes), outcomes
        wait_until(lambda: replicas() - {killed, survivor}, seconds=120)
        survivor.kill()
        assert answered()


if __name__ == "__main__":
    try:
        kill_one_replica(Path(sys.argv[1]))
    finally:
        print(Path(sys.argv[1]).read_text(), file=sys.stderr)
