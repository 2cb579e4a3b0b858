"""SeaweedFS as an S3 server on loopback."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

WEED = Path(__file__).parents[2] / ".deps" / "seaweedfs" / "bin" / "weed"
KEY_ID, SECRET_KEY = "firn", "hunter2/+key"
CREDENTIALS = f"CREDENTIALS = (AWS_KEY_ID = '{KEY_ID}' AWS_SECRET_KEY = '{SECRET_KEY}')"


class S3Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with contextlib.ExitStack() as stack:
            held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
            names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
            self.ports = {name: each.getsockname()[1] for name, each in zip(names, held, strict=True)}
        self.port = self.ports["s3.port"]
        keys = [{"accessKey": KEY_ID, "secretKey": SECRET_KEY}]
        identity = {"name": "firn", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.start()

    def start(self) -> None:
        options = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -dir=. -s3 -s3.config=s3.json"
        options += " -s3.port.iceberg=0 -volume.max=100 -master.volumeSizeLimitMB=128 -volume.minFreeSpace=0"
        options += " -master.peers=none -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
        command = [str(WEED), "server", *options.split(), *(f"-{name}={port}" for name, port in self.ports.items())]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while True:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                self.put("ready", "probe", b"1")
                return
            except OSError:
                if time.monotonic() > deadline or self.process.poll() is not None:
                    self.kill()
                    raise
                time.sleep(0.1)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def put(self, bucket: str, key: str, content: bytes) -> None:
        """Writes an object through SeaweedFS's own interface, so that nothing of Firn's has a part in it."""
        url = f"http://127.0.0.1:{self.ports['filer.port']}/buckets/{bucket}/{urllib.parse.quote(key)}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(urllib.request.Request(url, content, method="PUT"), timeout=30).close()
