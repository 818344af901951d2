"""Signing in, and telling the UI's own forms from forged ones.

The cookie carries the key, which is looked up on every request. So no replica keeps a session, and revoking a key ends
its sign-ins at once. Only the UI reads cookies.
"""

import hmac
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.responses import Response

from afterwit.domain.errors import Forbidden
from afterwit.server.auth import Doorkeeper
from afterwit.server.ui.visit import TOKEN_COOKIE, Visit

_KEY_COOKIE = "afterwit_key"


async def admit(visit: Visit) -> bool:
    doorkeeper: Doorkeeper = visit.request.app.state.doorkeeper
    grant = await doorkeeper.grant_for(unquote(visit.request.cookies.get(_KEY_COOKIE, ""), "latin-1"))
    if grant:
        visit.admit(grant, is_signed_in=await doorkeeper.is_locked())
    return grant is not None


def ask_for_key(visit: Visit) -> Response:
    back = {"next": visit.here()} if visit.request.method == "GET" else {}
    return visit.go(f"{visit.root}/sign-in?{urlencode(back)}")


async def read_form(visit: Visit, *, files: int = 0) -> None:
    # Every port of a host shares its cookies, so the token alone would not stop a page on another local port.
    headers = visit.request.headers
    if "sec-fetch-site" in headers:
        is_ours = headers["sec-fetch-site"] in ("same-origin", "none")
    else:
        is_ours = "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")
    if not is_ours:
        raise Forbidden("This form was sent from another site.")
    visit.form = await visit.request.form(max_files=files, max_part_size=32 << 20)
    if not hmac.compare_digest(visit.field("csrf").encode(), visit.token.encode()):
        raise Forbidden("This form has expired. Reload the page and try again; the UI needs cookies.")


def keep_token(visit: Visit, response: Response) -> None:
    if visit.request.cookies.get(TOKEN_COOKIE) != visit.token:
        _set_cookie(visit, response, TOKEN_COOKIE, visit.token)


async def sign_in_page(visit: Visit) -> Response:
    return visit.go(visit.root + "/") if await admit(visit) else visit.show("sign_in", back=visit.query("next"))


async def sign_in(visit: Visit) -> Response:
    await read_form(visit)
    # Spelled as it would arrive in a header, which is how the doorkeeper compares it.
    key, back = visit.field("key").encode().decode("latin-1"), visit.field("next")
    if await visit.request.app.state.doorkeeper.grant_for(key) is None:
        return visit.show("sign_in", status_code=401, back=back, problem="That key is wrong, or has been revoked.")
    response = visit.go(back if back.startswith(visit.root + "/") else visit.root + "/")
    _set_cookie(visit, response, _KEY_COOKIE, quote(key, safe="", encoding="latin-1"))
    return response


async def sign_out(visit: Visit) -> Response:
    await read_form(visit)
    response = visit.go(visit.root + "/sign-in")
    response.delete_cookie(_KEY_COOKIE, path=visit.root)
    return response


def _set_cookie(visit: Visit, response: Response, name: str, value: str) -> None:
    secure = visit.request.scope["scheme"] == "https" or visit.request.headers.get("x-forwarded-proto") == "https"
    response.set_cookie(name, value, path=visit.root, httponly=True, samesite="lax", secure=secure)
