"""The web server: it listens on loopback alone, and lets in only those who have its token."""

import gc
import logging
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from threading import Lock, Thread

import vl_convert
from flask import Flask, Response, g, request
from platformdirs import user_cache_path
from waitress.server import create_server
from werkzeug.exceptions import HTTPException, SecurityError

from evod.api.lab import Lab
from evod.core.errors import EvodError, InputError
from evod.core.saving import save
from evod.ui import pages, sql
from evod.ui.site import Site, compile_templates, explanation, render, stylesheet

HOST, PORT = "127.0.0.1", 8989

_GLOBALS = "window.vegaEmbed = vegaEmbed;"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; "
        "style-src 'self' 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'; "
        "base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def serve(open_lab: Callable[[], Lab], port: int | None, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. With no `port`, it takes `PORT` or else any that is free."""
    token = secrets.token_hex(24)
    app = create_app(open_lab, token)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    for choice in (PORT, 0) if port is None else (port,):
        try:
            listener = socket.create_server((HOST, choice))
            break
        except OSError as error:
            reason = os.strerror(error.errno or 0)
    else:
        raise InputError(f"Cannot listen on port {choice}: {reason}. Give another --port.")
    server = create_server(app, sockets=[listener], threads=6)
    compile_templates()
    gc.freeze()  # Else each view pays for full collections of all that was imported.
    announce(f"http://{HOST}:{listener.getsockname()[1]}/?token={token}")
    Thread(target=_chart_library, daemon=True).start()
    server.run()


def create_app(open_lab: Callable[[], Lab], token: str) -> Flask:
    app = Flask(__name__)
    # Another name for this address is a stranger's site, whose scripts could then read ours.
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
    app.extensions["evod"] = Site(open_lab)
    app.register_blueprint(pages.routes)
    app.register_blueprint(sql.routes)

    @app.before_request
    def admit() -> Response | None:
        # Browsers send a host's cookies to all of its ports, so each port has its own.
        g.cookie = f"evod-{request.host.rpartition(':')[2]}"
        typed = request.args.get("token", "").strip()
        header = request.headers.get("Authorization", "").rpartition(" ")[2]
        offers = typed, header, request.cookies.get(g.cookie, "")
        g.knows_token = [secrets.compare_digest(one.encode(), token.encode()) for one in offers]
        if any(g.knows_token) or request.endpoint in ("static", "style"):
            return None
        return render("token.html", 403, was_wrong=bool(typed))

    @app.after_request
    def protect(response: Response) -> Response:
        if g.get("knows_token", [False])[0]:
            response.set_cookie(g.cookie, token, httponly=True, samesite="Lax")
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.get("/style.css")
    def style() -> Response:
        return Response(stylesheet(), mimetype="text/css")

    @app.get("/vega.js")
    def vega() -> Response:
        kept = {"Cache-Control": "private, max-age=86400"}
        return Response(_chart_library(), mimetype="text/javascript", headers=kept)

    app.register_error_handler(Exception, _explain)
    return app


def _explain(error: Exception) -> Response:
    if isinstance(error, SecurityError):
        return Response(
            f"This page answers only as {HOST} or localhost.\n", 400, mimetype="text/plain"
        )
    if isinstance(error, HTTPException):
        return render("failure.html", error.code or 400, message=error.description)
    code = 400 if isinstance(error, InputError) else 503 if isinstance(error, EvodError) else 500
    return render("failure.html", code, message=explanation(error))


_bundling = Lock()


def _chart_library() -> bytes:
    """Vega, Vega-Lite and Vega-Embed, from the copies that vl-convert ships."""
    with _bundling:
        return _bundle()


@cache
def _bundle() -> bytes:
    """Bundling takes a second or two, so it is kept in the user's cache folder."""
    file = user_cache_path("evod") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return file.read_bytes()
    script = vl_convert.javascript_bundle(_GLOBALS).encode()
    with suppress(OSError, EvodError):
        file.parent.mkdir(parents=True, exist_ok=True)
        save(script, file)
    return script
