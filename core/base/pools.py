"""Where work runs: on this computer's threads, or on a Dask cluster that the user names."""

import os
import pickle
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mien.core.base.errors import MienError

CORES = os.process_cpu_count() or 1
CONNECT_SECONDS, WORKER_SECONDS = 10, 600


Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # shows how far a count of items has come


def quietly(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Pool:
    submit: Callable[..., Future[Any]]  # as an Executor's
    ahead: int  # tasks in flight: few, so that memory stays flat

    def map[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(self.submit(work, item))
            if len(pending) > self.ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def open_pool(cluster: str | None = None, threads: int = CORES) -> Iterator[Pool]:
    if cluster:
        yield from _cluster_pool(cluster)
        return
    executor = ThreadPoolExecutor(threads)
    try:
        yield Pool(executor.submit, 2 * threads)
    finally:
        executor.shutdown(cancel_futures=True)


def parallel_map[T, R](work: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
    """`map` on all cores, in order."""
    with open_pool() as pool:
        yield from pool.map(work, items)


def map_each[T, R](work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`parallel_map` for the parts of one picture, where there is often only one."""
    return parallel_map(work, items) if len(items) > 1 else map(work, items)


def check_cluster_address(address: str) -> None:
    """Keys, landmarks and faces leave this computer only encrypted."""
    if not re.fullmatch(r"tls://.+|(tcp://)?(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", address):
        raise MienError(
            f"{address} is neither on this computer nor encrypted. Give a tls:// address; docs/cluster.md has the steps."
        )


def _run_pickled(task: bytes) -> object:
    work, item = pickle.loads(task)
    return work(item)


def _cluster_pool(address: str) -> Iterator[Pool]:
    check_cluster_address(address)
    try:
        from distributed import Client, KilledWorker, Security
    except ImportError:
        raise MienError("--cluster needs Dask: in Mien's folder, pip install '.[cluster]'.") from None

    encrypted = address.startswith("tls://")
    security = Security(require_encryption=encrypted)  # the certificates are in Dask's own configuration
    files = security.get_tls_config_for_role("client")
    if encrypted and not (files["ca_file"] and files["cert"]):
        raise MienError(
            "Dask's configuration names no certificates. Set ca-file and client.cert under distributed.comm.tls; docs/cluster.md has the steps."
        )
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, security=security)
    except OSError, ValueError:
        hint = (
            ", or the certificates in Dask's configuration are unreadable or not that cluster's" * encrypted
        )
        raise MienError(f"No Dask scheduler answers at {address}{hint}.") from None
    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise MienError(
                f"No worker joined the scheduler at {address} in {WORKER_SECONDS} seconds."
            ) from None
        executor = client.get_executor(pure=False)
        try:
            # As bytes, so that the scheduler need not load Mien's models.
            yield Pool(
                lambda work, item: executor.submit(_run_pickled, pickle.dumps((work, item))),
                max(64, 4 * sum(client.nthreads().values())),
            )
        except KilledWorker:
            raise MienError(
                "One task keeps killing workers, most likely for want of memory. What was finished is kept."
            ) from None
        except CancelledError:
            raise MienError(f"The scheduler at {address} has gone. What was finished is kept.") from None
        finally:
            executor.shutdown(wait=False)
