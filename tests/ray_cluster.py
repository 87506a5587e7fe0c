"""Runs a sweep on a two-node Ray cluster, and takes one node away in the middle of it.

Ray's defaults contact outside addresses, so this only runs in a network namespace that has
nothing but loopback: see `ISOLATED`. Every process ends with the namespace.
"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]
PATIENCE = 400
PROMPT_HEALTH_CHECKS = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200}


def keep_ray_to_itself(home):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this needs a network namespace that has only loopback")
    socket.sethostname("localhost")
    if Path("/etc/resolv.conf").exists():  # With no name server, look-ups stay on loopback.
        subprocess.run(["mount", "--bind", os.devnull, "/etc/resolv.conf"], check=True)
    # Without this file the head asks for a cloud's metadata, even with usage reporting off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ["HOME"] = str(home)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Nodes then use the loopback address.
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112 (Or a busy machine starves them.)
    os.environ["RAY_TMPDIR"] = "/dev/shm"
    os.environ["TMPDIR"] = "/dev/shm"  # The node that is killed cannot clear its scratch folder.
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/dev/shm"], check=True)


def main(arguments):
    keep_ray_to_itself(Path.cwd())
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    head = {"include_dashboard": False, "_system_config": PROMPT_HEALTH_CHECKS}
    cluster = Cluster(initialize_head=True, head_node_args=node | head)
    second = cluster.add_node(**node)
    command = [sys.executable, "-m", "obbycli", "sweep", *arguments, "--ray", cluster.address]
    with subprocess.Popen(command) as sweep:
        deadline = time.monotonic() + PATIENCE
        while len(list(Path().glob("out/**/step-*2560.safetensors"))) < 2:
            if sweep.poll() is not None or time.monotonic() > deadline:
                sweep.kill()
                sys.exit("two runs never got halfway")
            time.sleep(0.1)
        Path("plugin.py").unlink()
        cluster.remove_node(second, allow_graceful=False)
        Path("go on").touch()
    os._exit(sweep.returncode)


if __name__ == "__main__":
    main(sys.argv[1:])
