"""`--cluster`: an executor that runs jobs on a Dask scheduler's workers."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from gsruntime import InputError
from gsruntime.cli.output import show

_SECONDS_TO_CONNECT = 10


@contextmanager
def cluster_executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        import distributed
    except ImportError:
        raise InputError('--cluster needs Dask: pip install "gsruntime[cluster]"') from None
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            show(f"Waiting for a worker. Start one with: dask worker {address}", err=True)
        yield client.get_executor()
