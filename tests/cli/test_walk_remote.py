"""Walking a remote file takes round trips by the depth of its tree, not by the number of its objects."""
import time

import h5py
import numpy as np
from remote_case import RemoteCase, body


class ManyGroups(RemoteCase):
    def test_siblings_are_fetched_together(self):
        with h5py.File(self.path, "w") as f:
            for i in range(100):
                f[f"g{i}/inner/d"] = np.zeros(100_000, "f4")
            f["g7/up"] = f["/"]
        data = self.path.read_bytes()

        def script(request):
            # A request is one round trip later than all that were answered before it came.
            trip = max(trips) + 1
            time.sleep(0.05)
            trips.append(trip)
            request.serve(data)

        for command in (["dump", "-H"], ["ls"], ["ls", "--depth=1"]):
            trips = [0]
            text = self.output(*command, self.start(script).url + "/f")
            self.assertEqual(body(text), body(self.output(*command, self.path)))
            self.assertLess(max(trips), 50, command)
