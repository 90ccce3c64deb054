"""Which files may hold external raw data."""
import json

import h5py
from harness import Case, run

SECRET = b"SECRET"


class Confinement(Case):
    def setUp(self):
        super().setUp()
        self.home = self.tmp / "home"
        for folder in "home/sub", "home/.ssh", "home-too", "store/.hidden":
            (self.tmp / folder).mkdir(parents=True)
        for name in "key", "home/raw", "home/.raw", "home/sub/raw", "home/.ssh/key", "home-too/key", \
                "store/raw", "store/.hidden/key":
            (self.tmp / name).write_bytes(SECRET)
        (self.home / "out").symlink_to(self.tmp / "key")
        (self.home / "up").symlink_to(self.tmp)
        (self.home / "to-hidden").symlink_to(".ssh/key")
        (self.home / "in").symlink_to("sub/raw")

    def write(self, name):
        with h5py.File(self.home / "e.h5", "w") as f:
            f.create_dataset("e", (1,), f"S{len(SECRET)}", external=[(str(name), 0, len(SECRET))])

    def export(self, name, *options, cwd=None, prefix=""):
        self.write(name)
        return run("export", self.home / "e.h5", "e", "--format=json", *options, cwd=cwd or self.home,
                   env={"HDF5_EXTFILE_PREFIX": str(prefix)})

    def assert_read(self, done):
        self.assertEqual((done.returncode, json.loads(done.stdout)), (0, [SECRET.decode()]), done.stderr)

    def assert_refused(self, done, name):
        self.assertEqual(done.returncode, 1)
        self.assertNotIn(SECRET, done.stdout + done.stderr)
        self.assertRegex(done.stderr.decode(), f"{name}: .*--trust-external")

    def test_the_files_own_folder_and_below_are_read(self):
        for name in "raw", "./raw", "sub/raw", "sub/../raw", "in", self.home / "raw":
            for cwd in self.home, self.tmp:
                with self.subTest(name=name, cwd=cwd):
                    self.assert_read(self.export(name, cwd=cwd))
        self.assert_read(self.export("home/raw", cwd=self.tmp))

    def test_any_other_needs_the_option(self):
        for name in ("../key", self.tmp / "key", ".raw", ".ssh/key", "out", "up/key", "to-hidden",
                     "../home-too/key"):
            with self.subTest(name):
                self.assert_refused(self.export(name), name)
                self.assert_read(self.export(name, "--trust-external"))
        self.assert_refused(self.export("key", cwd=self.tmp), "key")

    def test_the_prefix_allows_what_is_under_it(self):
        store = self.tmp / "store"
        for name in "raw", store / "raw":
            self.assert_read(self.export(name, prefix=store))
        for name in "../key", ".hidden/key", self.tmp / "key":
            self.assert_refused(self.export(name, prefix=store), name)

    def test_standard_input_has_no_folder(self):
        self.write("raw")
        with open(self.home / "e.h5", "rb") as stream:
            self.assert_refused(run("dump", "-", stdin=stream, cwd=self.home), "raw")

    def test_a_virtual_dataset_or_a_link_does_not_get_round_it(self):
        self.write("../key")
        with h5py.File(self.tmp / "front.h5", "w") as f:
            f["link"] = h5py.ExternalLink("home/e.h5", "e")
            layout = h5py.VirtualLayout((1,), f"S{len(SECRET)}")
            layout[...] = h5py.VirtualSource("home/e.h5", "e", (1,))
            f.create_virtual_dataset("virtual", layout)
        for path in "link", "virtual":
            self.assert_refused(run("export", "front.h5", path, cwd=self.tmp), "../key")

    def test_every_command_refuses_and_takes_the_option(self):
        with h5py.File(self.home / "e.h5", "w") as f:
            f.create_dataset("e", (2, 3), "u1", external=[("../key", 0, 6)])
        with h5py.File(self.home / "plain.h5", "w") as f:
            f.create_dataset("e", (2, 3), "u1", data=list(SECRET))
        for command in (["dump", "e.h5"], ["export", "e.h5", "e"], ["stats", "e.h5"], ["show", "e.h5", "e"],
                        ["check", "e.h5"], ["diff", "e.h5", "plain.h5"],
                        ["repack", "--inline", "e.h5", "out.h5"]):
            with self.subTest(command[0]):
                done = run(*command, cwd=self.home)
                self.assertIn(b"--trust-external", done.stdout + done.stderr)
                done = run(*command, "--trust-external", cwd=self.home)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertNotIn(b"--trust-external", done.stdout + done.stderr)
