"""The same application on Ray Serve, which places the replicas, restarts them and balances requests among them."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from ..kernels.team import thread_count
from .bodies import MAX_QUEUED_CHOICES

NAME = "gpt-decoder"
DRAINING_SECONDS = 600  # Running replies have this long to finish.


def serve_replicas(make_app: Callable[[], Any], host: str, port: int, replicas: int, address: str | None) -> None:
    """Serve until SIGTERM or Ctrl-C. Each replica calls `make_app`, and so loads the model for itself."""
    if replicas < 1:
        raise ValueError(f"--replicas must be at least 1, not {replicas}.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:  # Despite its name, this variable keeps Ray's own ports on loopback on any system.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
        from ray import serve
    except ImportError as error:
        raise ValueError("Replicas need Ray. In the project's folder, run: pip install '.[ray]'") from error

    threads = int(os.environ.get("GPT_DECODER_THREADS") or max(1, thread_count() // (1 if address else replicas)))
    local: Any = {
        "address": "local",
        "num_cpus": threads * replicas,
        "include_dashboard": False,
        "object_store_memory": 2**27,
    }
    ray.init(**{"address": address} if address else local)

    @serve.deployment(
        num_replicas=replicas,
        max_ongoing_requests=2 * MAX_QUEUED_CHOICES,  # A full replica can then answer 429 itself.
        graceful_shutdown_timeout_s=DRAINING_SECONDS,
        health_check_period_s=2,
        logging_config={"enable_access_log": False},
        ray_actor_options={"num_cpus": threads, "runtime_env": {"env_vars": {"GPT_DECODER_THREADS": str(threads)}}},
    )
    @serve.ingress(lambda: make_app())  # Ray would take a partial for the application, and not for its factory.
    class Replica:
        pass

    stop = threading.Event()
    try:
        serve.start(http_options={"host": host, "port": port}, logging_config={"enable_access_log": False})
        serve.run(Replica.bind(), name=NAME)  # type: ignore[attr-defined]
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        print(f"{replicas} replicas answer at http://{host}:{port}/v1", file=sys.stderr)
        while not stop.wait(1):
            pass
    except RuntimeError as error:
        raise OSError(f"The replicas did not start: {str(error).strip().splitlines()[-1]}") from error
    finally:
        serve.delete(NAME)  # We do not stop Serve, because a shared cluster may have other applications.
        ray.shutdown()
