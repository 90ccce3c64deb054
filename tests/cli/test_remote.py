"""Files on a real HTTP and HTTPS server."""
import h5py

from harness import run
from remote_case import RemoteCase, body, nginx


class Reading(RemoteCase):
    def test_text_is_that_of_the_local_file(self):
        self.path.rename(self.tmp / "a b é.h5")
        with nginx.serve(self.tmp) as server:
            self.assert_reads(f"{server.url}/a b é.h5")
            self.assert_reads("-f", "ros3", f"{server.url}/a%20b%20%C3%A9.h5")

    def test_certificate_is_verified(self):
        pem = self.make_certificate()
        with nginx.serve(self.tmp, pem) as server:
            self.assertIn("certificate is not trusted", self.refusal("dump", f"{server.url}/data.h5"))
            self.assert_reads(f"{server.url}/data.h5", env={"CURL_CA_BUNDLE": str(pem)})

    def test_redirect_from_https_to_http_is_refused(self):
        pem = self.make_certificate()
        plain = self.start(lambda r: r.serve(self.data))
        secure = self.start(lambda r: r.reply(302, Location=plain.url + "/f"), pem)
        message = self.refusal("dump", secure.url + "/f", env={"CURL_CA_BUNDLE": str(pem)})
        self.assertIn("from HTTPS to plain HTTP", message)
        self.assertEqual(plain.requests, [])

    def test_absent_empty_and_foreign_files(self):
        (self.tmp / "empty").write_bytes(b"")
        (self.tmp / "page").write_bytes(b"<html>" * 100)
        with nginx.serve(self.tmp) as server:
            self.assertIn("no such file (HTTP 404)", self.refusal("dump", f"{server.url}/absent"))
            self.assertIn("is empty", self.refusal("dump", f"{server.url}/empty"))
            self.assertIn("not an HDF5 file", self.refusal("dump", f"{server.url}/page"))

    def test_password_and_query_are_never_printed(self):
        with h5py.File(self.path, "a") as f:
            f.create_dataset("refs", data=[f["values"].ref], dtype=h5py.ref_dtype)
            f["link"] = h5py.ExternalLink("page", "/")
        (self.tmp / "page").write_bytes(b"<html>" * 100)
        with nginx.serve(self.tmp) as server:
            host = server.url.removeprefix("http://")
            for name in "data.h5", "absent.h5":
                done = run("dump", f"http://me:SECRET@{host}/{name}?X-Amz-Signature=SECRET")
                self.assertIn(f"{server.url}/{name}".encode(), done.stdout + done.stderr)
                self.assertNotIn(b"SECRET", done.stdout + done.stderr)

    def test_a_url_in_the_wrong_place_keeps_its_secrets_too(self):
        url = "http://me:SECRET@127.0.0.1/f?X-Amz-Signature=SECRET"
        for args in ["ls", self.path, url], ["export", self.path, "values", "--slice", url]:
            message = self.refusal(*args)
            self.assertRegex(message, "http://127.0.0.1/f(: there is no object|': expected)")
            self.assertNotIn("SECRET", message)


class Neighbours(RemoteCase):
    def test_links_sources_and_raw_data_are_found_beside_the_url(self):
        folder = self.tmp / "sub"
        folder.mkdir()
        (folder / "raw #1?").write_bytes(bytes(range(8)))
        layout = h5py.VirtualLayout((4,), "i4")
        layout[:] = h5py.VirtualSource("../data.h5", "values", (100_000,))[70_000:70_004]
        with h5py.File(folder / "top.h5", "w") as f:
            f["link"] = h5py.ExternalLink("./../data.h5", "/values")
            f.create_dataset("raw", (8,), "u1", external=[("raw #1?", 0, 8)])
            f.create_virtual_dataset("virtual", layout)
        with nginx.serve(self.tmp) as server:
            text = self.output("dump", f"{server.url}/sub/top.h5")
        self.assertIn(b"70000, 70001, 70002, 70003", text)
        self.assertEqual(body(text), body(self.output("dump", "top.h5", cwd=folder)))

    def test_remote_file_reaches_neither_the_disk_nor_another_server(self):
        other = self.start(lambda request: request.serve(self.data))
        folder = self.tmp / "served"
        folder.mkdir()
        names = {"absolute": self.path, "current": "data.h5", "up": "../data.h5",
                 "url": f"{other.url}/data.h5"}
        with h5py.File(folder / "top.h5", "w") as f:
            for key, name in names.items():
                f[key] = h5py.ExternalLink(str(name), "/values")
                f.create_dataset(f"raw_{key}", (8,), "u1", external=[(str(name), 0, 8)])
        prefixes = {"HDF5_EXT_PREFIX": str(self.tmp), "HDF5_EXTFILE_PREFIX": str(self.tmp)}
        with nginx.serve(folder) as server:
            done = run("dump", f"{server.url}/top.h5", cwd=self.tmp, env=prefixes)
        self.assertEqual(done.stderr.count(b"external raw data file"), len(names))
        self.assertEqual(done.stdout.count(b"EXTERNAL_LINK"), len(names))
        self.assertNotIn(b"(0):", done.stdout)
        self.assertEqual(other.requests, [])

    def test_local_file_does_not_reach_the_network(self):
        server = self.start(lambda request: request.serve(self.data))
        with h5py.File(self.tmp / "top.h5", "w") as f:
            f["link"] = h5py.ExternalLink(f"{server.url}/data.h5", "/values")
        self.assertNotIn(b"DATASET", self.output("dump", "top.h5", cwd=self.tmp))
        self.assertEqual(server.requests, [])
