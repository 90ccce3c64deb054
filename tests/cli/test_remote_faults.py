"""Servers that fail, redirect or change their minds, and what is sent to them."""
import socket
from concurrent.futures import ThreadPoolExecutor

import h5py

from harness import run
from remote_case import KEYS, RemoteCase, body


class Faults(RemoteCase):
    def failure(self, script):
        done = run("dump", self.start(script).url + "/f")
        self.assertEqual(done.returncode, 1)
        return done.stderr.decode()

    def test_passing_faults_are_retried(self):
        faults = {1: lambda r: r.reply(503), 2: lambda r: r.reply(408), 4: lambda r: r.reply(429),
                  5: lambda r: r.hang_up(), 6: lambda r: r.serve(self.data, dropped=100)}
        server = self.start(lambda r: faults[r.number](r) if r.number in faults else r.serve(self.data))
        self.assert_reads(server.url + "/f")
        self.assertGreater(len(server.requests), max(faults))

    def test_retries_are_bounded_for_the_whole_file(self):
        def lasting(fault):
            server = self.start(lambda r: r.serve(self.data) if r.number == 1 else fault(r))
            message = self.refusal("dump", "--threads=1", server.url + "/f")
            return len(server.requests), message
        faults = {"HTTP 500": lambda r: r.reply(500), "cut short": lambda r: r.serve(self.data, dropped=1)}
        with ThreadPoolExecutor() as pool:
            for words, (requests, message) in zip(faults, pool.map(lasting, faults.values())):
                self.assertEqual(requests, 6)
                self.assertIn(words, message)

    def test_stalls_are_given_up_and_tried_again(self):
        impatient = {"H5QUILL_TIMEOUT": "1"}

        def in_the_body(r):
            r.reply(206, Content_Length=r.last - r.first + 1,
                    Content_Range=f"bytes {r.first}-{r.last}/{len(self.data)}")
            r.stall()

        def passing(stall):
            server = self.start(lambda r: stall(r) if r.number == 2 else r.serve(self.data))
            self.assert_reads("--threads=1", server.url + "/f", env=impatient)
            self.assertEqual(server.requests[1][1]["Range"], server.requests[2][1]["Range"])

        def in_the_handshake():
            with socket.create_server(("127.0.0.1", 0)) as mute:
                url = f"https://127.0.0.1:{mute.getsockname()[1]}/f"
                self.assertIn("does not answer in time", self.refusal("ls", url, env=impatient))

        with ThreadPoolExecutor(3) as pool:
            for case in [pool.submit(passing, in_the_body), pool.submit(passing, lambda r: r.stall()),
                         pool.submit(in_the_handshake)]:
                case.result()
        url = self.start(lambda r: r.serve(self.data)).url + "/f"
        self.assertIn("H5QUILL_TIMEOUT", self.refusal("ls", url, env={"H5QUILL_TIMEOUT": "x"}))

    def test_host_that_stays_down_gives_one_error_and_no_value(self):
        self.scatter(60)
        server = self.start(lambda r: r.serve(self.data) if r.number == 1 else r.hang_up())
        done = run("export", "--salvage", "--threads=4", server.url + "/f", "values")
        self.assertEqual((done.returncode, done.stderr.count(b"\n")), (1, 1), done.stderr)
        for row, line in enumerate(done.stdout.splitlines()):
            self.assertIn(line, [b"," * 99, b",".join(b"%d" % (100 * row + n) for n in range(100))])

    def test_sources_on_a_dead_host_are_not_all_tried(self):
        layout = h5py.VirtualLayout((500,), "i4")
        for n in range(500):
            layout[n:n + 1] = h5py.VirtualSource(f"{n}.h5", "d", (1,))
        with h5py.File(self.path, "w") as f:
            f.create_virtual_dataset("d", layout)
        data = self.path.read_bytes()
        server = self.start(lambda r: r.serve(data) if r.path == "/f" else r.reply(500))
        done = run("export", server.url + "/f", "d")
        self.assertEqual((done.returncode, done.stdout.strip(b'"\n')), (1, b""))
        self.assertIn(b"HTTP 500", done.stderr)
        self.assertLess(len(server.requests), 400)

    def test_denial_shows_the_code_but_not_the_page(self):
        server = self.start(lambda r: r.reply(403, b"<Error><Code>ExpiredToken</Code><Token>SECRET</Token>"))
        message = self.refusal("dump", server.url + "/f")
        self.assertTrue(message.endswith("access is denied (HTTP 403 ExpiredToken)\n"), message)
        self.assertEqual(len(server.requests), 1)

    def test_server_without_ranges_serves_only_small_files(self):
        server = self.start(lambda r: r.reply(200, self.data))
        self.assert_reads(server.url + "/f")
        self.assertEqual(len(server.requests), 1)
        self.assertIn("ignores range requests", self.failure(lambda r: r.reply(200, self.data * 50)))
        message = self.failure(lambda r: r.serve(self.data) if r.number == 1 else r.reply(200, self.data))
        self.assertIn("ignores range requests", message)

    def test_reply_must_be_the_range_asked_for(self):
        self.assertIn("cut short", self.failure(lambda r: r.reply(206, b"12", Content_Range="bytes 0-2/9")))
        self.assertIn("other bytes", self.failure(lambda r: r.serve(self.data, shift=4)))
        self.assertIn("which bytes", self.failure(lambda r: r.reply(206, self.data[:65536])))

    def test_versions_are_never_mixed(self):
        new = b"\x7f" * len(self.data)
        for before, after, data in [({"ETag": '"1"'}, {"ETag": '"2"'}, new), ({"ETag": '"1"'}, {}, new),
                                    ({"Last_Modified": "Monday"}, {"Last_Modified": "Friday"}, new),
                                    ({}, {}, new + b"longer")]:
            server = self.start(
                lambda r: r.serve(self.data, **before) if r.number == 1 else r.serve(data, **after))
            done = run("dump", server.url + "/f")
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"changed on the server", done.stderr)
            self.assertNotIn(str(0x7f7f7f7f).encode(), done.stdout)


class Redirects(RemoteCase):
    def test_target_is_remembered_until_it_expires(self):
        self.scatter(8)
        uses = []

        def serve_thrice(r):
            uses.append(r.path)
            r.serve(self.data, most=20_000) if uses.count(r.path) <= 3 else r.reply(403)
        target = self.start(serve_thrice)
        front = self.start(lambda r: r.reply(302, b"moved", Location=f"{target.url}/f?signature={r.number}"))
        self.assert_reads("-d", "values", front.url + "/f")
        self.assertEqual([path[-1] for path in uses[:2]], ["1", "1"])
        self.assertGreater(len(front.requests), 1)

    def test_loop_and_other_schemes_are_refused(self):
        for location, words in [("/f", "more than 10 times"), (self.path.as_uri(), "only http")]:
            server = self.start(lambda r: r.reply(302, Location=location))
            self.assertIn(words, self.refusal("dump", server.url + "/f"))

    def test_credentials_stay_with_the_named_server(self):
        target = self.start(lambda r: r.serve(self.data))
        front = self.start(lambda r: r.reply(307, Location=target.url + "/f"))
        self.assert_reads("--endpoint-url", front.url, "s3://bucket/f", env=KEYS)
        self.assert_reads(front.url.replace("//", "//me:password@") + "/f")
        self.assertEqual([h["Authorization"].split()[0] for _, h in front.requests],
                         ["AWS4-HMAC-SHA256", "Basic"])
        self.assertEqual({(h["Authorization"], h["x-amz-security-token"]) for _, h in target.requests},
                         {(None, None)})


class Requests(RemoteCase):
    def setUp(self):
        super().setUp()
        self.server = self.start(lambda r: r.serve(self.data))

    def authorization(self, *args, **env):
        self.assert_reads(*args, env={"AWS_ENDPOINT_URL": self.server.url, **env})
        return self.server.requests[-1][1]["Authorization"]

    def test_s3_name_is_signed_with_the_variables(self):
        signed = self.authorization("s3://bucket/a b+c?.h5", AWS_REGION="eu-west-3", **KEYS)
        self.assertRegex(signed, "Credential=KEYID/[0-9]+/eu-west-3/s3/aws4_request")
        self.assertIn("SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token,", signed)
        self.assertEqual(self.server.requests[-1][0], "/bucket/a%20b%2Bc%3F.h5")

    def test_option_overrides_the_variables(self):
        signed = self.authorization("--s3-cred=(us-west-2,OTHER,secret)", "s3://bucket/f", **KEYS)
        self.assertRegex(signed, "Credential=OTHER/[0-9]+/us-west-2/")
        self.assertNotIn("token", signed)
        self.assertIsNone(self.authorization("--s3-cred=(,,)", "s3://bucket/f", **KEYS))
        self.assertIsNone(self.authorization("s3://bucket/f"))

    def test_url_is_signed_only_on_request(self):
        url = self.server.url + "/bucket/f"
        self.assertIsNone(self.authorization(url, **KEYS))
        self.assertIn("KEYID", self.authorization("-f", "ros3", url, **KEYS))
        self.assertIsNone(self.authorization("-f", "ros3", url + "?X-Amz-Signature=1", **KEYS))

    def test_bad_credentials_are_refused_unprinted(self):
        for bad in "(r,hush)", "r,id,hush", "(r,,hush)", "(r,id,hush,a\nb)", "(a/b,id,hush)":
            message = self.refusal("dump", f"--s3-cred={bad}", "--endpoint-url", self.server.url, "s3://b/f")
            self.assertNotIn("hush", message)
        self.assertEqual(self.server.requests, [])

    def test_proxy_variable_is_honoured(self):
        origin = self.start(lambda r: r.reply(404))
        text = self.output("dump", origin.url + "/f", env={"http_proxy": self.server.url})
        self.assertEqual((body(text), self.server.requests[0][0]), (self.text, origin.url + "/f"))
