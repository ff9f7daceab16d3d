"""S3, Google Cloud Storage and Azure through `pyarrow.fs`, configured by the environment."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import pyarrow as pa
lazy import pyarrow.fs as fs

from sqlmine.errors import InputError, RunError, SqlmineError
from sqlmine.options.values import MIB
from sqlmine.runtime.passwords import redact_secrets

ATTEMPTS = 4
STALL_SECONDS = 10
REQUESTS_AHEAD = 16  # small ones, such as those for footers

_URL = re.compile(r"(s3a?|gs|abfss?)://([^/]*)/?(.*)", re.DOTALL)
_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE|PYICEBERG)_.*(KEY|SECRET|TOKEN|CREDENTIAL)")
_DENIED = re.compile(r"(?i)(ACCESS|PERMISSION)_DENIED|status 403|not authorized")
_UPLOAD_BYTES = 20 * MIB


def is_remote(location: object) -> bool:
    return isinstance(location, str) and bool(_URL.fullmatch(location))


@dataclass(frozen=True)
class Remote:
    """An object, or a folder of them. Its text is its URL."""

    filesystem: fs.FileSystem
    root: str  # the URL of the bucket
    path: str  # as the file system spells it, from the bucket on

    @classmethod
    def at(cls, url: str) -> Self:
        scheme, authority, key = _URL.findall(url)[0]
        is_plain = re.fullmatch(
            r"[\w.-]+(@[\w.-]+)?" if "abfs" in scheme else r"[\w.-]+", authority
        )
        if not is_plain or re.search(r"\?[\w-]+=", key):
            raise InputError(
                f"Write the URL as {scheme}://BUCKET/PATH. Keys, tokens and the endpoint belong in "
                "the environment, such as AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL."
            )
        bucket = authority.partition("@")[0]
        with reaching(url):
            filesystem = _filesystem(scheme, authority)
        return cls(filesystem, f"{scheme}://{authority}", f"{bucket}/{key}".rstrip("/"))

    def __str__(self) -> str:
        return self.root + "".join(self.path.partition("/")[1:])

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=f"{self.path}/{name}")

    def is_file(self) -> bool:
        return bool(self._type() == fs.FileType.File)

    def is_dir(self) -> bool:
        return bool(self._type() == fs.FileType.Directory)

    def sees(self, url: str) -> bool:
        """Whether something is at a URL in the same bucket, which may end in a glob.

        Access is often granted for one prefix alone, so what may not be seen counts as absent.
        """
        place = replace(self, path=self.path.partition("/")[0] + url.removeprefix(self.root))
        folder, _, name = place.path.rpartition("/")
        try:
            if "*" not in name:
                return bool(place._type() != fs.FileType.NotFound)
            listed = replace(place, path=folder).listing(recursive=False)
            return any(fnmatchcase(each, name) for each in listed)
        except Unreachable as error:
            if _DENIED.search(str(error)):
                return False
            raise

    def listing(self, *, recursive: bool = True) -> dict[str, fs.FileInfo]:
        """The objects below this folder, in order, by the rest of their paths."""
        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        with reaching(self):
            found = sorted(self.filesystem.get_file_info(selector), key=lambda info: info.path)
        return {info.path.removeprefix(f"{self.path}/"): info for info in found if info.is_file}

    def open(self) -> pa.NativeFile:
        with reaching(self):
            return self.filesystem.open_input_file(self.path)

    def upload(self, file: Path) -> None:
        """Replace the object, which readers see either whole or not at all."""

        def send() -> None:
            with (
                file.open("rb") as source,
                reaching(self),
                self.filesystem.open_output_stream(self.path, compression=None) as target,
            ):
                while block := source.read(_UPLOAD_BYTES):
                    target.write(block)
                    target.flush()  # or a slow upload would gather in memory

        # Closing completes an upload, unless a part failed. So Ctrl-C must not reach the loop.
        with ThreadPoolExecutor(1, "sqlmine-upload") as pool:
            pool.submit(send).result()

    def unlink(self) -> None:
        with reaching(self):
            self.filesystem.delete_file(self.path)

    def _type(self) -> fs.FileType:
        with reaching(self):
            return self.filesystem.get_file_info(self.path).type


def fetched[T, U](fetch: Callable[[T], U], tasks: Iterable[T], ahead: int) -> Iterator[U]:
    """`map` for work that waits on the network: the results in order, with some begun ahead."""
    if not ahead:
        yield from map(fetch, tasks)
        return
    with ThreadPoolExecutor(ahead, "sqlmine-fetch") as pool:
        yield from pool.map(fetch, tasks, buffersize=ahead)


@contextmanager
def reaching(place: object) -> Iterator[None]:
    """One message for a request that failed, after the client's own retries."""
    try:
        yield
    except SqlmineError:
        raise
    except (OSError, pa.ArrowInvalid) as error:
        raise unreachable(place, error) from None


class Unreachable(RunError):
    """A request to an object store or a catalog failed."""


def unreachable(place: object, error: Exception) -> Unreachable:
    return Unreachable(
        f"Cannot reach {place}: {reason_of(error)}. Check the URL, the credentials and the "
        "network. Earlier results are unchanged."
    )


def reason_of(error: Exception) -> str:
    """A library's message on one line, without any secret that it may quote."""
    reason = " ".join(re.sub(r"\x1b\[[\d;]*m", "", str(error)).split())
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.match(name) and len(value) > 3:
            reason = reason.replace(value, "***")
    return redact_secrets(reason)[:500].rstrip(".")


def s3_endpoint() -> str | None:
    return _setting("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")


def s3_region() -> str | None:
    """None if AWS must be asked, which it never is for a store at another endpoint."""
    return _setting("AWS_REGION", "AWS_DEFAULT_REGION") or (s3_endpoint() and "us-east-1")


def gcs_endpoint() -> str | None:
    return _setting("STORAGE_EMULATOR_HOST")


def azure_settings() -> dict[str, str | None]:
    return {
        "account_name": _setting("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"),
        "account_key": _setting("AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY"),
        "sas_token": _setting("AZURE_STORAGE_SAS_TOKEN"),
    }


def _setting(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _filesystem(scheme: str, authority: str) -> fs.FileSystem:
    if scheme.startswith("s3"):
        attempts = _setting("AWS_MAX_ATTEMPTS") or ""
        return fs.S3FileSystem(
            region=s3_region() or fs.resolve_s3_region(authority),
            endpoint_override=s3_endpoint(),
            connect_timeout=STALL_SECONDS,
            request_timeout=STALL_SECONDS,
            retry_strategy=fs.AwsStandardS3RetryStrategy(
                int(attempts) if attempts.isdecimal() else ATTEMPTS
            ),
            background_writes=True,  # only then does a failed part stop the upload for good
            allow_delayed_open=True,  # so that a small object is one request
        )
    if scheme == "gs":
        emulator = urlsplit(gcs_endpoint() or "")
        return fs.GcsFileSystem(
            anonymous=bool(gcs_endpoint()),
            scheme=emulator.scheme if emulator.netloc else None,
            endpoint_override=emulator.netloc or gcs_endpoint(),
            retry_time_limit=timedelta(seconds=ATTEMPTS * STALL_SECONDS),
        )
    settings = azure_settings()
    if account := authority.partition("@")[2].partition(".")[0]:
        settings["account_name"] = account
    if not settings["account_name"]:
        raise InputError(
            "The URL names no storage account. Write abfs://CONTAINER@ACCOUNT.dfs.core.windows.net"
            "/PATH, or set AZURE_STORAGE_ACCOUNT_NAME."
        )
    return fs.AzureFileSystem(**settings)
