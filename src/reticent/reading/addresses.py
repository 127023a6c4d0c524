"""Database URLs, and how to speak of them without their passwords."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from reticent.errors import ReticentError

CONNECT_SECONDS = 4
_URL = re.compile(r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?:/{1,2}(.*)", re.IGNORECASE | re.DOTALL)
_PASSWORD_SETTING = re.compile(r"(?:password|pwd)\s*=\s*([^&]*)", re.IGNORECASE)
_SECRETIVE = re.compile(r"(?:password|pwd)\s*=.*|:[^/\\].*@", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Server:
    """A PostgreSQL database."""

    name: str
    url: str = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def without_secrets(self, message: str) -> str:
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        return message


def parse_address(text: str) -> Server | str:
    """A server, or the path of a file."""
    url = _URL.fullmatch(text.strip())
    if url is None:
        return text
    scheme = url[1].lower()
    rest = url[2]
    if scheme == "sqlite":
        # Some libraries read sqlite:///a/b as a/b and others as /a/b.
        path = unquote(rest.partition("?")[0])
        return next(filter(os.path.isfile, [path.removeprefix("/"), path]), path.removeprefix("/"))
    if scheme not in ("postgres", "postgresql"):
        raise ReticentError(
            f"Can't read from a {scheme}:// address. Give a file, postgresql://... or sqlite:///..."
        )
    return _server(rest)


def masked(path: str) -> str:
    """For a path that does not exist, and so may be a mistyped connection string."""
    return _SECRETIVE.sub("***", path)


def _server(rest: str) -> Server:
    # People leave @, / and ? unescaped in passwords, so the login ends at the last @ that is not
    # in a setting. The driver would take part of such a password for the host, and print it.
    settings_start = re.search(r"\?(?=[a-z_]+=)(?![^@]*@[^@&=]*/)", rest)
    cut = settings_start.start() if settings_start else len(rest)
    login, _, place = rest[:cut].rpartition("@")
    user, _, password = login.partition(":")
    settings = [setting for setting in rest[cut + 1 :].split("&") if setting]
    if not re.fullmatch(r"((\[[\w:.%]+\]|[\w.%-]*)(:\d+)?,?)(,[\w.:-]+)*(/[^/?=]*)?", place):
        raise ReticentError(
            "Can't parse the database URL. Write postgresql://USER@HOST:PORT/DATABASE, "
            "and put the password in PGPASSWORD."
        )
    secrets = [password, *_PASSWORD_SETTING.findall(rest[cut:])]
    login = ":".join(_escaped(part) for part in ([user, password] if password else [user]))
    pairs = [
        setting.partition("=") for setting in [f"connect_timeout={CONNECT_SECONDS}", *settings]
    ]
    query = "&".join(f"{name}={_escaped(value)}" for name, _, value in pairs)
    return Server(
        f"postgresql://{place}",
        f"postgresql://{login}{'@' if login else ''}{place}?{query}",
        (
            *secrets,
            *map(unquote, secrets),
            *map(_escaped, secrets),
            *(s for s in settings if "=" not in s),
        ),
    )


def _escaped(text: str) -> str:
    return quote(unquote(text), safe="")
