"""The user's package-index, proxy and CA settings, which setup is given and nothing else is."""

import netrc
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_VARIABLE = re.compile(
    r"(HTTPS?|ALL|NO|FTP)_PROXY|SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|(REQUESTS|CURL)_CA_BUNDLE"
    r"|NODE_EXTRA_CA_CERTS|GIT_SSL_CA(INFO|PATH)|GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE)"
    r"|CARGO_(HTTP_\w+|REGISTRIES_\w+_INDEX)|POETRY_(HTTP_BASIC|CERTIFICATES)_\w+"
    r"|(PIP|UV|NPM_CONFIG|YARN|COREPACK)_\S*(INDEX|REGISTRY|FIND_LINKS|PROXY|CERT|CA_?FILE|TLS|SSL"
    r"|_HOST|TIMEOUT|RETRIES|AUTH|CONFIG_FILE|USERCONFIG|OFFLINE)\S*",
    re.IGNORECASE,
)
_IN_CONFIG_HOME = ("pip/pip.conf", "uv/uv.toml", "go/env")
_IN_HOME = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".pip/pip.conf"),
    "Library/Application Support/pip/pip.conf",
)
_SYSTEM = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc")
_NAMES_A_FILE = re.compile(
    "CERT|CA_?(FILE|BUNDLE|INFO|PATH)|LINKS|INDEX|CONFIG|PROXY|NODEDIR|CONSTRAINT", re.I
)
# These would send an installation out of its folder.
_PLACE = re.compile(
    r"^\s*(cache(-dir)?|prefix|target|user|store-dir|GO(PATH|BIN|CACHE|MODCACHE))\s*[=:].*$", re.M
)
_PAGES_READ = 50
_SECRET_NAME = re.compile("AUTH|TOKEN|PASSW|SECRET", re.IGNORECASE)


@dataclass(frozen=True)
class Registries:
    """How this user's package managers reach their packages."""

    env: Mapping[str, str]
    home: Mapping[str, str]
    """The text of files for an empty HOME, by path."""
    readable: tuple[Path, ...]
    """The certificates, wheel folders and system settings that those name."""
    secrets: tuple[str, ...]

    def masked(self, text: str) -> str:
        """Return what a package manager printed, without the user's credentials."""
        for secret in self.secrets:
            text = text.replace(secret, "****")
        return re.sub(r"://[^/\s]*@", "://****@", text)


def users_registries(environ: Mapping[str, str]) -> Registries:
    """Collect the settings from the user's variables and files."""
    home = Path(environ.get("HOME") or "/nonexistent")
    config = Path(environ.get("XDG_CONFIG_HOME") or home / ".config")
    places = {name: home / name for name in _IN_HOME}
    places |= {f".config/{name}": config / name for name in _IN_CONFIG_HOME}
    files = {name: _PLACE.sub("", text) for name, file in places.items() if (text := _text(file))}
    env = {name: value for name, value in environ.items() if _VARIABLE.fullmatch(name)}
    # An .npmrc usually names the variable that holds its token.
    used = re.findall(r"\$\{(\w+)", "\n".join(files.values()))
    borrowed = {name: environ[name] for name in used if name in environ and name != "HOME"}
    chosen = [value for name, value in env.items() if re.search("(?i)CONFIG(_FILE)?$", name)]
    system = [Path(name) for name in (*_SYSTEM, *chosen) if _text(Path(name))]
    texts = [*files.values(), *map(_text, system)]
    settings = [*env.items(), *(pair for text in texts for pair in _settings(text))]
    named = [path for key, value in settings if _NAMES_A_FILE.search(key) for path in _paths(value)]
    secrets = [
        *borrowed.values(),
        *(v.strip("\"' ") for k, v in settings if _SECRET_NAME.search(k)),
    ]
    if logins := _logins(home / ".netrc", " ".join(value for _, value in settings)):
        files[".netrc"] = "".join(f'machine {h} login "{u}" password "{p}"\n' for h, u, p in logins)
        secrets += [password for _, _, password in logins]
    readable = [path for path in dict.fromkeys([*system, *named]) if not home.is_relative_to(path)]
    long_enough = sorted((each for each in secrets if len(each) > 5), key=len, reverse=True)
    return Registries(env | borrowed, files, tuple(readable), tuple(long_enough))


def _settings(text: str) -> list[tuple[str, str]]:
    """Return the keys and values of an ini-like file, with continued lines joined."""
    return re.findall(r"^([^=\n#;]+)=(.*(?:\n[ \t]+.*)*)", text, re.MULTILINE)


def _paths(value: str) -> Iterator[Path]:
    words = [value.strip(), *re.split(r"""[\s,"'|\[\]]+""", value)]
    for word in (each.removeprefix("file://") for each in words):
        if word.startswith("/") and "\0" not in word and os.access(word, os.R_OK):
            yield Path(word)
            yield from _beside_index(Path(word))


def _beside_index(index: Path) -> Iterator[Path]:
    """Yield the folders next to an index on disk in which its pages say that the files are."""
    for page in islice(index.glob("*/index.html"), _PAGES_READ):
        for name in set(re.findall(r"""href=["']\.\./\.\./(\w[\w.-]*)/""", _text(page))):
            if (index.parent / name).is_dir():
                yield index.parent / name


def _logins(file: Path, settings: str) -> list[tuple[str, str, str]]:
    """Return the logins of the hosts that the settings name. The others are none of setup's."""
    try:
        hosts = netrc.netrc(file).hosts
    except (OSError, netrc.NetrcParseError, UnicodeDecodeError):
        return []
    named = set(re.findall(r"://(?:[^/\s]*@)?([\w.-]+)", settings))
    return [(host, user, word or "") for host, (user, _, word) in hosts.items() if host in named]


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    except OSError:
        return ""
