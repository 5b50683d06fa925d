"""Access control. Every request passes here first.

- Whatever a page of another site makes a browser send is refused, except following a link.
- With no token, the Host must be this machine. Otherwise a site could point its own name at
  127.0.0.1 (DNS rebinding), and would no longer be another site.
- With a token, programs send it as a bearer, and browsers swap it for a cookie at /login.
"""

import hmac
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import parse_qs, quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from central_hub.web.backend import refusal
from central_hub.web.html_page import html_page
from roadside.errors import UserError

STATIC = Path(__file__).parent / "static"
SHORTEST_TOKEN = 16
_COOKIE_S = 400 * 86_400  # the longest that browsers allow
_PUBLIC = ("/static/style.css", "/static/icon.svg")  # what the login page needs
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def read_token(path: Path) -> bytes:
    remedy = "Fill it with `openssl rand -hex 24`"
    try:
        token = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise UserError.from_os_error(error) from error
    except UnicodeDecodeError:
        raise UserError(path, "is not UTF-8 text", remedy) from None
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        cause = f"must hold one line of at least {SHORTEST_TOKEN} ASCII characters"
        raise UserError(path, cause, remedy)
    return token.encode()


class Guard:
    def __init__(self, app: ASGIApp, site_id: str, token: bytes | None) -> None:
        self._app, self._token = app, token or b""
        self._cookie_name = f"passby-{site_id}"  # cookies are shared among a machine's ports
        self._cookie = hmac.digest(self._token, self._cookie_name.encode(), "sha256").hex()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = await self._intercept(Request(scope, receive)) or self._app
        await answer(scope, receive, send_with_headers)

    async def _intercept(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if _is_from_another_site(request):
            return refusal(403, "Requests made by other sites are refused")
        if not self._token:
            if _names_this_machine(request.headers.get("host", "")):
                return None
            return refusal(403, "Ask for localhost, or give this server a token_file")
        if path == "/login":
            return await self._log_in(request)
        if path in _PUBLIC or self._has_token(request):
            return None
        if "text/html" in request.headers.get("accept", ""):
            asked = f"{path}?{request.url.query}".removesuffix("?")
            return RedirectResponse(f"/login?{urlencode({'next': asked})}", 303)
        response = refusal(401, "Send the header `Authorization: Bearer TOKEN`")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _has_token(self, request: Request) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return hmac.compare_digest(bearer.encode(), self._token)
        cookie = request.cookies.get(self._cookie_name, "")
        return hmac.compare_digest(cookie.encode(), self._cookie.encode())

    async def _log_in(self, request: Request) -> Response:
        """The form posts to its own address, and a redirect keeps the part after `#`."""
        page = (STATIC / "login.html").read_text(encoding="utf-8")
        if request.method != "POST":
            return html_page(page)
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not hmac.compare_digest(form.get("token", [""])[0].strip().encode(), self._token):
            return html_page(page.replace(" hidden>", ">"), 403)
        # One slash at the start, and no backslash, so that it cannot name another server.
        own_path = "/" + quote(request.query_params.get("next", "").lstrip("/"), safe="/?=&")
        response = RedirectResponse(own_path, 303)
        has_tls = request.headers.get("origin", "").startswith("https:")  # ended by a proxy
        response.set_cookie(
            self._cookie_name, self._cookie, _COOKIE_S, secure=has_tls, httponly=True
        )
        return response


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    # Browsers send this only to localhost and over HTTPS. Origin comes with every POST.
    if fetched_from := headers.get("sec-fetch-site"):
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        return fetched_from not in ("same-origin", "none") and not is_link
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _names_this_machine(host_header: str) -> bool:
    name, _, port = host_header.rpartition(":")
    host = (name if port.isdigit() else host_header).strip("[]")
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
