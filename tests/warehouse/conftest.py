import secrets
from dataclasses import dataclass

import pyarrow.fs as fs
import pytest

from tests.warehouse.servers import Relay, environment, s3_server


@pytest.fixture(scope="session")
def s3_port():
    with s3_server() as port:
        yield port


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@dataclass
class Bucket:
    name: str
    files: fs.FileSystem  # within the bucket, and past the relay
    relay: Relay

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, data):
        with self.files.open_output_stream(key, compression=None) as file:
            file.write(data)

    def get(self, key):
        with self.files.open_input_file(key) as file:
            return file.read()

    def upload(self, folder):
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(str(path.relative_to(folder.parent)), path.read_bytes())
        return self / folder.name

    def keys(self):
        found = self.files.get_file_info(fs.FileSelector("", recursive=True))
        return sorted(info.path for info in found if info.is_file)


@pytest.fixture
def bucket(s3_port, monkeypatch):
    """An empty bucket, at which the environment points every client."""
    with Relay(s3_port) as relay:
        for name, value in environment(relay.port).items():
            monkeypatch.setenv(name, value)
        direct = fs.S3FileSystem(
            endpoint_override=f"http://127.0.0.1:{s3_port}",
            region="us-east-1",
            allow_bucket_creation=True,
            allow_delayed_open=True,
            request_timeout=60,
        )
        direct.create_dir(name := f"b{secrets.token_hex(6)}")
        yield Bucket(name, fs.SubTreeFileSystem(name, direct), relay)
        relay.shutdown()
