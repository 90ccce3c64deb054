"""Imitations of the hosts that people use: what they demand, and the liberties that HTTP allows them."""
import base64
import hashlib
import hmac
import re
import time
from urllib.parse import quote, unquote

import h5py
import numpy as np

from harness import run
from remote_case import KEYS, RemoteCase, body


class SignedRedirects(RemoteCase):
    def test_url_signed_for_one_range_is_not_used_again(self):
        self.scatter(60)
        refused = []

        def check_range(r):
            if r.path.endswith(r.headers["Range"]):
                return r.serve(self.data)
            refused.append(r.path)
            r.reply(403)
        target = self.start(check_range)
        front = self.start(lambda r: r.reply(302, Location=f"{target.url}/f?{r.headers['Range']}"))
        self.assert_reads("--threads=8", "-d", "values", front.url + "/f")
        self.assertEqual(len(set(refused)), 1)
        self.assertEqual(len(target.requests), len(front.requests) + len(refused))


class LogIn(RemoteCase):
    """The log-in host is localhost, and the data's is 127.0.0.1."""

    BASIC = "Basic " + base64.b64encode(b"me:SECRET").decode()

    def setUp(self):
        super().setUp()
        self.scatter(20)
        self.login = self.start(self.log_in)
        self.site = self.start(self.guard)
        self.lifetime = 1000

    def log_in(self, r):
        if r.headers["Authorization"] != self.BASIC:
            return r.reply(401, WWW_Authenticate='Basic realm="data"')
        r.reply(302, Location=self.site.url + "/back", Set_Cookie="user=SECRET")

    def guard(self, r):
        if r.path == "/back":
            return r.reply(302, Location="/f", Set_Cookie=f"pass={r.number}; Path=/; HttpOnly")
        if r.headers["Authorization"] == "Bearer SECRET":
            return r.serve(self.data)
        issued = re.fullmatch(r"pass=(\d+)", r.headers["Cookie"] or "")
        if issued and (int(issued[1]) > 2 or r.number < self.lifetime):
            return r.serve(self.data)
        r.reply(302, Location=self.login.url.replace("127.0.0.1", "localhost") + "/authorize")

    def home_with(self, netrc):
        (self.tmp / ".netrc").write_text(netrc)
        return {"HOME": str(self.tmp), "NETRC": ""}

    def sent(self, server, header):
        return {headers[header] for _, headers in server.requests} - {None}

    def test_netrc_and_cookie(self):
        env = self.home_with("# my machine\nmachine localhost\n  login me password SECRET\n")
        self.assert_reads("-d", "values", self.site.url + "/f", env=env)
        self.assertEqual(len(self.login.requests), 1)
        self.assertEqual(self.sent(self.site, "Authorization"), set())
        self.assertEqual(self.sent(self.site, "Cookie"), {"pass=2"})
        self.assertEqual({path.name for path in self.tmp.iterdir()}, {".netrc", "data.h5"})

    def test_cookie_expires_under_many_requests(self):
        self.lifetime = 8
        env = self.home_with("machine localhost login me password SECRET\n")
        self.assert_reads("-d", "values", self.site.url + "/f", env=env)
        self.assertGreater(len(self.login.requests), 1)
        self.assertEqual(self.sent(self.login, "Cookie"), {"user=SECRET"})

    def test_entries_go_only_to_their_own_host(self):
        env = self.home_with("machine 127.0.0.1 login me password SECRET\ndefault login me password SECRET\n")
        message = self.refusal("dump", self.site.url + "/f", env=env)
        self.assertIn("HTTP 401", message)
        self.assertNotIn("SECRET", message)
        self.assertEqual(self.sent(self.site, "Authorization"), {self.BASIC})
        self.assertEqual(self.sent(self.login, "Authorization"), set())

    def test_token_goes_only_to_the_named_host(self):
        token = {"H5QUILL_TOKEN": "SECRET"}
        self.assert_reads("-d", "values", self.site.url + "/f", env=token)
        front = self.start(lambda r: r.reply(302, Location=self.site.url + "/f"))
        self.assertIn("HTTP 401", self.refusal("dump", front.url + "/f", env=token))
        self.assertEqual(self.sent(front, "Authorization"), {"Bearer SECRET"})
        self.assertEqual(self.sent(self.login, "Authorization"), set())

    def test_token_does_not_go_with_a_signed_url(self):
        server = self.start(lambda r: r.reply(404))
        for query in "sp=r&sig=abc%3D", "x-goog-signature=1", "X-Goog-Signature=1", "Signature=1":
            self.refusal("ls", f"{server.url}/f?{query}", env={"H5QUILL_TOKEN": "SECRET"})
        self.assertEqual(self.sent(server, "Authorization"), set())
        self.refusal("ls", f"{server.url}/f?design=sig", env={"H5QUILL_TOKEN": "SECRET"})
        self.assertEqual(self.sent(server, "Authorization"), {"Bearer SECRET"})

    def test_token_in_clear_passes_no_proxy(self):
        proxy = self.start(lambda r: r.reply(404))
        variables = {"H5QUILL_TOKEN": "SECRET", "http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        self.assert_reads("-d", "values", self.site.url + "/f", env=variables)
        self.assertEqual(self.sent(proxy, "Authorization"), set())

    def test_token_is_not_for_s3_and_adds_no_header(self):
        server = self.start(lambda r: r.reply(404))
        for name in "s3://bucket/f", server.url + "/f?X-Amz-Signature=1":
            self.refusal("ls", "--endpoint-url", server.url, name, env={"H5QUILL_TOKEN": "SECRET"})
        self.assertEqual(self.sent(server, "Authorization"), set())
        message = self.refusal("ls", server.url + "/f", env={"H5QUILL_TOKEN": "SECRET\r\nX: y"})
        self.assertIn("line break", message)
        self.assertNotIn("SECRET", message)


def signed_region(r):
    """The region of a valid version 4 signature, checked as S3 does, or None."""
    found = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=KEYID/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
                         r.headers["Authorization"] or "")
    if not found:
        return None
    scope, names, signature = found.groups()
    lines = [f"{name}:{r.headers[name]}" for name in names.split(";")]
    request = ["GET", quote(unquote(r.path)), "", *lines, "", names, r.headers["x-amz-content-sha256"]]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    key = b"AWS4SECRET"
    for part in *scope.split("/"), "\n".join(["AWS4-HMAC-SHA256", r.headers["x-amz-date"], scope, digest]):
        key = hmac.digest(key, part.encode(), "sha256")
    return scope.split("/")[1] if key.hex() == signature else None


class S3(RemoteCase):
    def bucket(self):
        return self.start(lambda r: r.serve(self.data) if signed_region(r) else r.reply(403))

    def test_region_is_followed_at_the_endpoint(self):
        elsewhere = self.start(lambda r: r.reply(404))
        for status in 301, 307, 400:
            server = self.start(
                lambda r: r.serve(self.data) if signed_region(r) == "eu-west-3"
                else r.reply(status, x_amz_bucket_region="eu-west-3", Location=elsewhere.url + r.path))
            self.assert_reads("--endpoint-url", server.url, "s3://bucket/f", env=KEYS)
            self.assertEqual(sum("us-east-1" in h["Authorization"] for _, h in server.requests), 1)
        self.assertEqual(elsewhere.requests, [])

    def test_region_that_does_not_help_is_named(self):
        for region, words in ("eu-west-3", "region eu-west-3"), ("a/b", "HTTP 301"):
            server = self.start(lambda r: r.reply(301, x_amz_bucket_region=region))
            self.assertIn(words, self.refusal("ls", "--endpoint-url", server.url, "s3://bucket/f", env=KEYS))
            self.assertLessEqual(len(server.requests), 2)

    def test_requester_pays_only_when_asked(self):
        server = self.bucket()
        for options, payer in ([], None), (["--requester-pays"], "requester"):
            server.requests.clear()
            self.assert_reads(*options, "--endpoint-url", server.url, "s3://bucket/f", env=KEYS)
            for _, headers in server.requests:
                self.assertEqual(headers["x-amz-request-payer"], payer)
                self.assertEqual("x-amz-request-payer" in headers["Authorization"], bool(payer))

    def test_punctuation_in_a_signed_url(self):
        server = self.bucket()
        self.assert_reads("-f", "ros3", server.url + "/bucket/y=1/12:00,(a)%7e%c3%a9 b%.h5", env=KEYS)
        self.assertEqual(unquote(server.requests[0][0]), "/bucket/y=1/12:00,(a)~é b%.h5")

    def test_dots_are_part_of_a_key(self):
        server = self.bucket()
        for key in "a/./f", "a/../f", "../other/f", "a//f":
            self.assert_reads("--endpoint-url", server.url, f"s3://bucket/{key}", env=KEYS)
            self.assertEqual(server.requests[-1][0], f"/bucket/{key}")

    def test_denial_ends_a_series_of_sources_with_a_warning(self):
        for n in range(3):
            with h5py.File(self.tmp / f"part{n}.h5", "w") as f:
                f["d"] = np.arange(2) + 2 * n
        space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
        space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (2,), (2,))
        layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        layout.set_virtual(space, b"part%b.h5", b"d", h5py.h5s.create_simple((2,)))
        with h5py.File(self.path, "w") as f:
            h5py.h5d.create(f.id, b"d", h5py.h5t.STD_I64LE, space, layout)

        def export(code):
            def serve(r):
                path = self.tmp / r.path.removeprefix("/bucket/")
                r.serve(path.read_bytes()) if path.exists() else r.reply(403, b"<Code>%s</Code>" % code)
            return run("export", "--endpoint-url", self.start(serve).url, "s3://bucket/data.h5", "d")
        done = export(b"AccessDenied")
        self.assertEqual((done.returncode, done.stdout.split()), (0, b"0 1 2 3 4 5".split()), done.stderr)
        self.assertRegex(done.stderr, b"^[^\n]*warning[^\n]*part3.h5[^\n]*\n$")
        self.assertEqual(export(b"ExpiredToken").returncode, 1)


class RateLimits(RemoteCase):
    def test_pause_is_announced_and_kept_by_all_threads(self):
        self.scatter(60)
        times, refused_at = [], []

        def limit_rate(r):
            times.append(time.monotonic())
            if r.number == 5:
                refused_at.append(times[-1])
            if refused_at and time.monotonic() < refused_at[0] + 1.5:
                return r.reply(429, Retry_After=2)
            r.serve(self.data, Retry_After=60)
        done = run("dump", "-d", "values", self.start(limit_rate).url + "/f")
        self.assertEqual((done.returncode, body(done.stdout)), (0, self.text))
        self.assertRegex(done.stderr, rb"^h5quill: \S+: waiting 2 s, as the server asks \(HTTP 429\)\n$")
        self.assertFalse([t for t in times if 1 < t - refused_at[0] < 1.9])

    def test_fewer_requests_go_at_once_after_a_refusal(self):
        self.scatter(60)
        crowds = []

        def admit_three(r):
            crowds.append(r.linger(0.02))
            r.serve(self.data) if crowds[-1] <= 3 else r.reply(429)
        self.assert_reads("-d", "values", self.start(admit_three).url + "/f")
        self.assertGreater(max(crowds), 4)
        self.assertLessEqual(max(crowds[-15:]), 4)

    def test_wait_is_no_finding_of_check(self):
        server = self.start(lambda r: r.reply(429, Retry_After=1) if r.number == 1 else r.serve(self.data))
        done = run("check", server.url + "/f")
        self.assertIn(b"waiting 1 s", done.stderr)
        self.assertEqual((done.returncode, b"warning" in done.stdout), (0, False))

    def test_pause_of_an_hour_is_an_error(self):
        server = self.start(lambda r: r.reply(429, Retry_After=3600))
        self.assertIn("pause of 3600 s", self.refusal("ls", server.url + "/f"))
        self.assertEqual(len(server.requests), 1)


class ValidHttp(RemoteCase):
    def shrink(self):
        with h5py.File(self.path, "w") as f:
            f["values"] = np.arange(10)
        self.data, self.text = self.path.read_bytes(), body(self.output("dump", self.path))

    def test_range_past_the_end_is_refused(self):
        self.shrink()
        size = len(self.data)
        server = self.start(
            lambda r: r.serve(self.data) if r.last < size else r.reply(416, Content_Range=f"bytes */{size}"))
        self.assert_reads(server.url + "/f")
        self.assertEqual(len(server.requests), 2)
        empty = self.start(lambda r: r.reply(416, Content_Range="bytes */0"))
        self.assertIn("is empty", self.refusal("ls", empty.url + "/f"))

    def test_shorter_replies(self):
        self.assert_reads(self.start(lambda r: r.serve(self.data, most=30_001)).url + "/f")

    def test_total_is_not_stated(self):
        for prepare in None, self.shrink:
            if prepare:
                prepare()
            for headers, most in ({"Content_Range": f"bytes */{len(self.data)}"}, 10), ({}, 60):
                server = self.start(lambda r: r.serve(self.data, total="*") if r.first < len(self.data)
                                    else r.reply(416, **headers))
                self.assert_reads(server.url + "/f")
                self.assertLess(len(server.requests), most)

    def test_weak_and_strong_tags_are_one_version(self):
        server = self.start(lambda r: r.serve(self.data, ETag='W/"1"' if r.number % 2 else '"1"'))
        self.assert_reads(server.url + "/f")
