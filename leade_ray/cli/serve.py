"""`leade serve`."""

import json
import os
import signal
import sys
import threading
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from leade_ray.cli.output import AsJson
from leade_ray.errors import InputError


def serve(
    driver: Annotated[str, typer.Option(help="FILE.py:Class, module:Class, fiss, reference or idm.")] = "reference",
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 50051,
    tls_cert: Annotated[Path | None, typer.Option(help="This server's certificate, as PEM.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    tls_ca: Annotated[Path | None, typer.Option(help="Admit only clients that this authority has signed.")] = None,
    as_json: AsJson = False,
) -> None:
    """Offer a driver, and the built-in simulator with it, over gRPC until interrupted."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from leade_ray import data, load_map
    from leade_ray.drivers.remote.connection import DRIVER, is_loopback, read_tls
    from leade_ray.rigs.server import Services, address_of, serving
    from leade_ray.roads.terrain import Terrain

    if tls_ca and not tls_cert:
        raise InputError("--tls-ca needs --tls-cert and --tls-key")
    tls = read_tls(tls_ca, tls_key, tls_cert) if tls_cert or tls_key else None
    services = Services(driver)
    if DRIVER not in services.names:  # or the first scenario would wait for the compiler
        services.spec.warm_up(Terrain(load_map(data.TOWN)))
    if not is_loopback(host) and not tls_ca:
        print(f"Anyone who can reach {host} can run this driver and set its options; see --tls-ca.", file=sys.stderr)
    stop, stdout = threading.Event(), sys.stdout
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with redirect_stdout(sys.stderr), serving(services, host, port, tls) as port:
        base = f"grpc{'s' * bool(tls)}://{address_of(host, port)}"
        urls = {name.lower(): base + "/simulator" * (name != DRIVER) for name in services.names}
        about = {"name": services.description.name, "version": services.description.version}
        lines = [f"Serving {' '.join(about.values())}.", *(f"  leade run --driver {url}" for url in urls.values())]
        print(json.dumps(about | {"port": port} | urls) if as_json else "\n".join(lines), file=stdout, flush=True)
        stop.wait()
    sys.stderr.flush()
    os._exit(0)  # a hung driver's thread would keep the process alive
