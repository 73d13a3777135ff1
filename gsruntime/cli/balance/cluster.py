"""`--cluster`: an executor that runs jobs on a Dask scheduler's workers."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from importlib.metadata import distributions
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
        from distributed.comm.core import CommClosedError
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
        try:
            client.wait_for_workers(1)
            _check_versions(client)
            # By default Dask merges equal jobs, so cancelling one would cancel the others too.
            yield client.get_executor(pure=False)
        except (CancelledError, CommClosedError):
            raise InputError(f"The Dask scheduler at {address} stopped answering.") from None
        except distributed.KilledWorker:
            raise InputError("Several Dask workers died on the same job. See their logs.") from None


def _check_versions(client: Any) -> None:
    """Another version could give other figures, and Dask waits for ever if there is none."""

    # Dask sends a nested function by value, so it also runs where gsruntime is missing.
    def installed() -> str:
        return next((each.version for each in distributions(name="gsruntime")), "none")

    own = installed()
    found = {"the scheduler": client.run_on_scheduler(installed)}
    found |= {f"the worker at {at}": version for at, version in client.run(installed).items()}
    for machine, version in found.items():
        if version != own:
            raise InputError(f"Install gsruntime {own} for {machine}, which has {version}.")
