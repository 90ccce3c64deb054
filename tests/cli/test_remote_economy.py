"""How many requests a command makes, how many at once, and how many bytes they bring."""
import re

import h5py
import numpy as np

from harness import PROGRAM, run
from remote_case import RemoteCase, nginx


class Economy(RemoteCase):
    def traffic(self, *args):
        return nginx.count_requests([PROGRAM, *args], self.path)

    def round_trips(self, *args):
        """A request is one round trip later than all that were answered before it came."""
        data, trips = self.path.read_bytes(), [0]

        def count(r):
            trip = max(trips) + 1
            r.linger(0.1)
            trips.append(trip)
            r.serve(data)
        self.output(*args, self.start(count).url + "/f")
        return max(trips)

    def test_dense_metadata_takes_few_requests(self):
        with h5py.File(self.path, "w") as f:
            for n in range(3000):
                f[f"g{n // 100}/d{n}"] = np.arange(10)
        for threads in 1, 4:
            traffic = self.traffic("dump", "-H", f"--threads={threads}")
            self.assertLessEqual(traffic.requests, 20)
            self.assertLessEqual(traffic.bytes, self.path.stat().st_size)

    def test_scattered_metadata_comes_without_the_values(self):
        with h5py.File(self.path, "w") as f:
            for n in range(60):
                f[f"g{n}/d"] = np.zeros(600_000, "u1")
        for command in ["ls"], ["dump", "-H"]:
            self.assertLess(self.traffic(*command).bytes, self.path.stat().st_size / 8)

    def test_subset_fetches_its_chunks_and_a_whole_read_merges_them(self):
        values = np.random.default_rng(1).integers(0, 1 << 30, (3000, 3000), "i4")
        with h5py.File(self.path, "w") as f:
            f.create_dataset("x", data=values, chunks=(250, 250))
        subset = self.traffic("dump", "-d", "x[1245,1245;;9,9]")
        self.assertLessEqual(subset.requests, 8)
        self.assertLessEqual(subset.bytes, 2_000_000)
        for budget in "256M", "8M":  # the second cannot keep the file in the cache
            out = self.tmp / budget
            whole = self.traffic("dump", "--threads=4", "--memory", budget, "-dx", "-bNATIVE", "-o", out)
            self.assertLess(whole.requests, 144 // 2)
            self.assertLessEqual(whole.bytes, 1.05 * self.path.stat().st_size)
            self.assertLessEqual(whole.connections, 32)
            self.assertTrue(out.read_bytes() == values.tobytes())

    def test_interleaved_datasets_larger_than_the_cache_are_fetched_once(self):
        with h5py.File(self.path, "w") as f:
            datasets = [f.create_dataset(name, (100, 100_000), "u1", chunks=(1, 25_000), fletcher32=True)
                        for name in "abcd"]
            for n in range(100):
                for dataset in datasets:
                    dataset[n] = n
                    f.flush()
        self.assertLessEqual(self.traffic("check", "--memory=8M").bytes, 1.2 * self.path.stat().st_size)

    def test_one_thread_keeps_many_requests_in_flight_within_the_bound(self):
        self.scatter(100)
        crowds = []

        def slowly(r):
            crowds.append(r.linger(0.1))
            r.serve(self.data)
        self.assert_reads("--threads=1", "-d", "values", self.start(slowly).url + "/f")
        self.assertIn(max(crowds), range(8, 33))

    def test_many_chunks_and_index_nodes_take_few_round_trips(self):
        with h5py.File(self.path, "w") as f:
            values = np.random.default_rng(1).integers(0, 255, (3000, 4096), "u1")
            f.create_dataset("d", data=values, chunks=(1, 4096), compression="lzf")
        for command in ["check"], ["stats"], ["dump", "-d", "d", "-b", "LE", "-o", self.tmp / "out"]:
            self.assertLess(self.round_trips(*command, "--threads=2"), 25, command)
        self.assertLess(self.round_trips("dump", "-d", "d[0,0;60,1;50,1]"), 12)

    def test_check_fetches_the_headers_of_subgroups_together(self):
        with h5py.File(self.path, "w") as f:
            for n in range(60):
                f[f"g{n}/d"] = np.zeros(600_000, "u1")
        self.assertLess(self.round_trips("check"), 25)

    def test_scattered_heap_collections_are_fetched_together(self):
        with h5py.File(self.path, "w") as f:
            log = f.create_dataset("log", (60, 10), h5py.string_dtype(), chunks=(1, 10))
            for n in range(60):
                log[n] = [f"line {n}" * 100] * 10
                f.create_dataset(f"d{n}", data=np.zeros(400_000, "u1")).attrs["note"] = "x" * 5000
                f.flush()
        for command in ["dump", "-d", "log"], ["dump", "-A"], ["check"]:
            self.assertLess(self.round_trips(*command), 35, command)

    def test_sources_share_the_bound(self):
        layout = h5py.VirtualLayout((100,), "i8")
        for n in range(100):
            with h5py.File(self.tmp / f"{n}.h5", "w") as f:
                layout[n:n + 1] = h5py.VirtualSource(f"{n}.h5", f.create_dataset("d", data=[n]).name, (1,))
        with h5py.File(self.path, "w") as f:
            f.create_virtual_dataset("d", layout)
        crowds = []

        def slowly(r):
            crowds.append(r.linger(0.1))
            r.serve((self.tmp / r.path[1:]).read_bytes())
        text = self.output("export", "--threads=2", self.start(slowly).url + "/data.h5", "d")
        self.assertEqual(list(map(int, text.split())), list(range(100)))
        self.assertEqual(len(crowds), 101)
        self.assertIn(max(crowds), range(8, 33))

    def test_traffic_is_what_the_server_counts(self):
        commands = ["ls"], ["dump"], ["check"], ["stats"], ["export", "values"], ["diff", self.path]
        for command, *more in commands:
            with nginx.serve(self.tmp) as server:
                done = run(command, "--traffic", f"{server.url}/data.h5", *more)
            told = re.match(rb"h5quill: http://\S+: (\d+) requests?, (\d+) bytes fetched\n", done.stderr)
            self.assertTrue(told, (command, done.stderr))
            self.assertEqual((done.returncode, int(told[1]), int(told[2])), (0, *server.traffic[:2]))
