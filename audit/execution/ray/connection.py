"""The audit's side of a cluster. The cache stays here: jobs take and bring what they need."""

import logging
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RayTaskError

from audit.common.errors import AGAIN, InputError, Interrupted
from audit.execution.local import ENVIRONMENT
from audit.execution.ray import node
from audit.execution.ray.code_bundle import CodeBundle
from audit.execution.scheduler import Store
from audit.jobs.environment import Machine, software
from audit.jobs.job import Job
from audit.storage.cache import Arrays
from audit.user_code.loading import CodeFinder

_RETRIES = 3
"""Of a job whose worker or node died. A job that raised an error is not tried again."""
_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    """Starts no cluster. A connection that the caller has made is used, and left open."""
    is_ours = not ray.is_initialized()
    if is_ours:
        _connect(address)
    cluster = Cluster()
    try:
        yield cluster
    except RayError as error:
        raise Interrupted(f"the cluster lost a job: {_first_line(error)} {AGAIN}") from error
    finally:
        if is_ours:
            ray.shutdown()
        else:
            cluster.cancel()


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray would try a dead address for many minutes.
            parts = urlsplit(f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError('give the head as HOST:PORT, or "auto"')
            socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, RayError) as error:
        raise InputError(f"cannot join the cluster {address!r}: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


class Cluster:
    def __init__(self) -> None:
        # A variable of its own keeps Ray from reusing a worker that holds another audit's code.
        self._environment = {"env_vars": ENVIRONMENT | {"UNLEARN_AUDIT_ID": uuid4().hex}}
        self._running: set[ray.ObjectRef[Any]] = set()

    def machine(self, device: str) -> Machine:
        """As `Machine.here`, of any one node. Each job checks that its own node is the same."""
        if device == "auto":
            device = "cuda" if _places("cuda") else "cpu"
        if not _places(device):
            raise InputError(f"the cluster has no {_resource(device)}; start a node with one")

        def survey() -> Any:  # Pickled whole, so that a node without us can say so.
            from audit.jobs.environment import Machine

            return Machine.here(device)

        found: Machine = outcome(self.submit(device, survey))
        node.check(found, replace(found, software=software()), "a node")
        return found

    def backend(self, store: Store, code: CodeFinder) -> "Nodes":
        return Nodes(self, store, (ray.put(CodeBundle.of(code)), ray.put(store.setup)))

    def submit(self, device: str, function: Any, *arguments: object) -> Future[Any]:
        task = ray.remote(
            num_cpus=1,
            num_gpus=int(device == "cuda"),
            max_calls=0,  # With a GPU, Ray would start a worker for each job.
            max_retries=_RETRIES,
            runtime_env=self._environment,
        )(function).remote(*arguments)
        self._running.add(task)
        future: Future[Any] = task.future()
        future.add_done_callback(lambda _: self._running.discard(task))
        return future

    def cancel(self) -> None:
        for task in list(self._running):
            ray.cancel(task, force=True)


@dataclass(frozen=True)
class Nodes:
    cluster: Cluster
    store: Store
    inputs: node.NodeInputs

    @property
    def size(self) -> int:
        """Nodes may come and go. Without any, Ray would let the jobs wait for ever."""
        if places := _places(self.store.setup.machine.device):
            return places
        raise Interrupted(f"the cluster has lost all its workers. {AGAIN}")

    def start(self, job: Job) -> Future[Arrays]:
        setup, cache = self.store.setup, self.store.cache
        given = self.inputs, cloudpickle.dumps(job.work), {n.key: cache[n.key] for n in job.needs}
        return self.cluster.submit(setup.machine.device, node.compute, *given)

    def finish(self, job: Job, future: Future[Arrays]) -> None:
        self.store.cache[job.key] = outcome(future)


def outcome(future: Future[Any]) -> Any:
    try:
        return future.result()
    except RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise error.cause from None
        if isinstance(error.cause, ImportError):
            raise InputError(f"a node lacks {error.cause.name}; install it on all") from error
        raise error.cause from error


def _resource(device: str) -> str:
    return "GPU" if device == "cuda" else "CPU"


def _places(device: str) -> int:
    return int(ray.cluster_resources().get(_resource(device), 0))
