"""Signed, pre-signed and anonymous requests to a real S3 server. `tests/run s3` starts this."""
import hashlib
import hmac
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote, urlencode

import h5py

from remote_case import RemoteCase, nginx

KEY_ID, SECRET, REGION = "tester", "not/a+real/secret", "us-east-1"
IDENTITIES = [
    {"name": "tester", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]},
    {"name": "anonymous", "actions": ["Read:public"]},
]


def server_command(home, port):
    Path(home, "s3.json").write_text(json.dumps({"identities": IDENTITIES}))
    ports = [f"-{part}.port{kind}={nginx.free_port()}"
             for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    return [Path(os.environ["SEAWEEDFS"], "bin", "weed"), "server", f"-dir={home}", "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-volume.max=50",
            "-volume.minFreeSpace=0", *ports, f"-filer.localSocket={home}/filer.sock", "-s3",
            f"-s3.config={home}/s3.json", f"-s3.port={port}", f"-s3.port.grpc={nginx.free_port()}",
            "-s3.port.iceberg=0", f"-s3.localSocket={home}/s3.sock"]


def presign(endpoint, path):
    """Signature version 4 in the query, as `aws s3 presign` writes it."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    scope = [now[:8], REGION, "s3", "aws4_request"]
    query = urlencode({"X-Amz-Algorithm": "AWS4-HMAC-SHA256", "X-Amz-Credential": "/".join([KEY_ID, *scope]),
                       "X-Amz-Date": now, "X-Amz-Expires": 600, "X-Amz-SignedHeaders": "host"})
    request = ["GET", path, query, "host:" + endpoint.removeprefix("http://"), "", "host", "UNSIGNED-PAYLOAD"]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    key = ("AWS4" + SECRET).encode()
    for part in *scope, "\n".join(["AWS4-HMAC-SHA256", now, "/".join(scope), digest]):
        key = hmac.digest(key, part.encode(), "sha256")
    return f"{endpoint}{path}?{query}&X-Amz-Signature={key.hex()}"


class S3(RemoteCase):
    @classmethod
    def setUpClass(cls):
        home, port = cls.enterClassContext(tempfile.TemporaryDirectory()), nginx.free_port()
        log = cls.enterClassContext(open(Path(home, "log"), "wb"))
        server = cls.enterClassContext(
            subprocess.Popen(server_command(home, port), cwd=home, stdout=log, stderr=log))
        cls.addClassCleanup(server.kill)
        deadline = time.monotonic() + 120
        while not nginx.is_listening(port):
            assert server.poll() is None and time.monotonic() < deadline, Path(log.name).read_text()
            time.sleep(0.2)
        cls.endpoint = f"http://127.0.0.1:{port}"
        cls.keys = {"AWS_ENDPOINT_URL": cls.endpoint, "AWS_ACCESS_KEY_ID": KEY_ID,
                    "AWS_SECRET_ACCESS_KEY": SECRET}
        for bucket in "private", "public":
            cls.put(bucket, os.devnull)

    @classmethod
    def put(cls, key, path):
        subprocess.run(["curl", "-fsS", "--retry", "5", "-X", "PUT", "--data-binary", f"@{path}",
                        "--aws-sigv4", f"aws:amz:{REGION}:s3", "--user", f"{KEY_ID}:{SECRET}",
                        "-H", "Content-Type: application/octet-stream",
                        "-H", "x-amz-content-sha256: " + hashlib.sha256(Path(path).read_bytes()).hexdigest(),
                        f"{cls.endpoint}/{quote(key)}"], check=True)

    def test_keys_from_the_environment(self):
        for key in "private/plain.h5", "private/year=2024/a b+c&é (100%)?.h5":
            self.put(key, self.path)
            self.assert_reads(f"s3://{key}", env=self.keys)

    def test_options_of_h5dump(self):
        self.put("private/options.h5", self.path)
        options = ["-f", "ros3", f"--s3-cred=({REGION},{KEY_ID},{SECRET})", f"--endpoint-url={self.endpoint}"]
        self.assert_reads(*options, "s3://private/options.h5")
        self.assert_reads(*options, f"{self.endpoint}/private/options.h5")

    def test_signed_url_with_punctuation(self):
        self.put("private/year=2024/12:00,(a).h5", self.path)
        self.assert_reads("-f", "ros3", f"{self.endpoint}/private/year=2024/12:00,(a).h5", env=self.keys)

    def test_payer_header_is_signed(self):
        self.put("private/paid.h5", self.path)
        self.assert_reads("--requester-pays", "s3://private/paid.h5", env=self.keys)

    def test_refusals(self):
        self.put("private/kept.h5", self.path)
        wrong = {**self.keys, "AWS_SECRET_ACCESS_KEY": "wrong"}
        self.assertIn("403 SignatureDoesNotMatch", self.refusal("dump", "s3://private/kept.h5", env=wrong))
        self.assertIn("403 AccessDenied",
                      self.refusal("dump", "--s3-cred=(,,)", "s3://private/kept.h5", env=wrong))
        self.assertIn("404 NoSuchKey", self.refusal("dump", "s3://private/absent.h5", env=self.keys))

    def test_anonymous(self):
        self.put("public/open.h5", self.path)
        self.assert_reads("--endpoint-url", self.endpoint, "s3://public/open.h5")

    def test_presigned(self):
        self.put("private/shared.h5", self.path)
        self.assertEqual(self.output("dump", presign(self.endpoint, "/private/shared.h5")),
                         f'HDF5 "{self.endpoint}/private/shared.h5" {{\n'.encode() + self.text)

    def test_link_is_signed_too(self):
        with h5py.File(self.tmp / "top.h5", "w") as f:
            f["link"] = h5py.ExternalLink("../the data.h5", "values")
        self.put("private/run/top.h5", self.tmp / "top.h5")
        self.put("private/the data.h5", self.path)
        self.assertIn(b"99999\n", self.output("dump", "s3://private/run/top.h5", env=self.keys))
