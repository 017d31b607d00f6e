"""gpt-decoder serve."""

from argparse import Namespace
from functools import partial

from ..server.app import check_address, load_app, serve
from .text import engine_options


def run_serve(options: Namespace) -> None:
    check_address(options.host, options.port, options.api_key)
    settings = engine_options(options) | (
        {} if options.cache_budget is None else {"cache_budget": options.cache_budget}
    )
    make_app = partial(load_app, options.model, options.api_key, options.allow_origin, **settings)
    if options.replicas is None and options.ray_address is None:
        return serve(make_app(), options.host, options.port)
    from ..server.replicas import serve_replicas

    serve_replicas(
        make_app, options.host, options.port, 1 if options.replicas is None else options.replicas, options.ray_address
    )
