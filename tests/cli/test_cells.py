"""Choosing cells and genes by the columns of obs and var, as docs/cells.md describes."""
import json
import unittest

import h5py
import numpy as np

from conventions import DecodeCase, compressed, coordinate, encoded, frame, sparse, variable, write_cells


class Cells(DecodeCase):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "cells.h5ad"
        write_cells(self.file)

    def at(self, path, terms, *args):
        return self.noted("export", path, "--at", terms, *args)[0]

    def test_a_10x_matrix(self):
        with h5py.File(self.tmp / "filtered.h5", "w") as f:
            data, indices, indptr = compressed(np.array([[1, 0], [2, 3]]))
            f.create_group("matrix").update(
                {
                    "data": data,
                    "indices": indices,
                    "indptr": indptr,
                    "shape": [2, 2],
                    "barcodes": np.bytes_(["A", "C"]),
                    "features/id": np.bytes_(["E1", "E2"]),
                    "features/name": np.bytes_(["CD8A", "CD4"]),
                    "features/genome": np.bytes_(["human", "mouse"]),
                }
            )
        self.file = self.tmp / "filtered.h5"
        self.assertEqual(self.at("matrix", "genome=mouse")[1:], ["E2,A,CD4,0", "E2,C,CD4,3"])

    def test_lists(self):
        for form in "csr", "csc", "dense":
            write_cells(self.file, form)
            self.assertEqual(self.at("X", "symbol=CD4,obs=cell2,symbol=MS4A1,obs=cell0,symbol=CD4"),
                             ["obs,CD4,MS4A1", "cell2,4.0,0.0", "cell0,0.0,7.0"])
            self.assertEqual(self.at("X", "cell_type=NK,cell_type=B,var=ENSG2"),
                             ["obs,var,X", "cell0,ENSG2,2.0", "cell2,ENSG2,3.0", "cell3,ENSG2,0.0"])
            for terms, count, mean, at in (
                ("cell_type=B", 6, 2.5, [0, 0]),
                ("obs=cell3,obs=cell1", 6, 2.5, [1, 2]),
                ("kept=true,symbol=MS4A1,symbol=CD4", 6, 17 / 6, [0, 0]),
            ):
                [s] = json.loads("".join(self.noted("stats", "X", "--at", terms, "--json")[0]))
                self.assertEqual((s["count"], s["max_at"]), (count, at))
                self.assertAlmostEqual(s["mean"], mean)

    def test_a_large_matrix(self):
        random = np.random.default_rng(2)
        dense = random.integers(1, 99, (3000, 400)) * (random.random((3000, 400)) < 0.3)
        kinds = random.integers(0, 3, len(dense))
        genes = [399, 7, 200]
        for form in "csr", "csc":
            with self.create() as f:
                frame(f, "obs", map(str, range(3000)), ["kind"])["kind"] = kinds
                frame(f, "var", [f"g{i}" for i in range(400)])
                sparse(f, "X", dense, form)
            terms = "kind=1," + ",".join(f"var=g{i}" for i in genes)
            self.assertEqual(json.loads("".join(self.at("X", terms, "--format", "json"))),
                             dense[kinds == 1][:, genes].tolist())
            [s] = json.loads("".join(self.noted("stats", "X", "--at", "kind=2", "--json")[0]))
            self.assertAlmostEqual(s["mean"], dense[kinds == 2].mean())

    def test_tables(self):
        self.assertEqual(
            self.at("obs", "age=25..45,kept=True", "--fields", "age"), ["_index,age", "cell0,30", "cell3,40"]
        )
        self.assertEqual(self.at("obs/age", "cell_type=B"), ["30", "40"])
        self.assertEqual(
            self.at("obs", "obs=cell1", "--fields", "cell_type"), ["_index,cell_type", "cell1,T"]
        )
        [s] = json.loads(
            "".join(self.noted("stats", "obs", "--at", "cell_type=B", "--fields", "age", "--json")[0])
        )
        self.assertEqual((s["mean"], s["max_at"]), (35, [3]))

    def test_embeddings_and_pairs(self):
        umap = [
            "obs,X_umap1,X_umap2,cell_type",
            "cell0,0.5,1.0,B",
            "cell1,2.0,-3.0,T",
            "cell2,4.0,5.0,NK",
            "cell3,1.0,1.5,B",
        ]
        self.assertEqual(self.csv("obsm/X_umap", "--fields", "cell_type"), umap)
        self.assertEqual(self.csv("obs/cell_type", "obsm/X_umap"), umap)
        self.assertEqual(self.csv("obsm/X_umap", "obs")[:2],
                         ["obs,X_umap1,X_umap2,cell_type,age,total,kept", "cell0,0.5,1.0,B,30,9.0,TRUE"])
        self.assertEqual(self.csv("varm/PCs", "--slice", "1:,::-1", "--fields", "symbol"),
                         ["var,PCs2,PCs1,symbol", "ENSG2,4,3,CD8A", "ENSG3,6,5,CD4"])
        self.assertEqual(
            self.at("obsp/near", "cell_type=B,obs2.age=..30"), ["obs,cell0,cell1", "cell0,0,1", "cell3,0,0"]
        )
        self.assertEqual(self.at("X", "obs=cell1,symbol=CD4", "--fields", "age,symbol"),
                         ["obs,var,age,symbol,X", "cell1,ENSG3,20,CD4,9.0"])

    def test_mistakes(self):
        for terms, message in (
            ("symbol=ms4a", "did you mean 'MS4A1'"),
            ("celltype=B", "did you mean 'cell_type'"),
            ("var=CD4", "did you mean 'symbol=CD4'"),
            ("total=9", "obs.total or var.total"),
            ("age=31", "run from 20 to 50"),
            ("cell_type=T,age=40", "age=40: no element is left"),
            ("donor=1", "one of obs, var, cell_type, age"),
        ):
            self.assertIn(message, self.refused("X", "--at", terms))
        self.assertIn("did you mean 'cell_type'", self.refused("obsm/X_umap", "--fields", "age,cell_typ"))
        self.assertIn("CSV or TSV only", self.refused("obsm/X_umap", "--fields", "age", "--format", "json"))

    def test_an_awkward_array_is_named(self):
        with h5py.File(self.file, "r+") as f:
            encoded(
                f["obsm"], "airr", "awkward-array", **{"node0-offsets": [0, 1, 1, 1, 2], "node1-data": [1, 2]}
            )
        self.assertIn("awkward-array", self.refused("obsm/airr"))
        lines, note = self.noted("export", "obsm", "--decode")
        self.assertEqual(json.loads("".join(lines))["airr"], {"undecoded_class": "awkward-array"})
        self.assertIn("/obsm/airr has AnnData's encoding awkward-array", note)

    def test_a_list_of_coordinates(self):
        with self.create() as f:
            coordinate(f, "depth", [0, 10, 20, 30])
            variable(f, "t", ["depth"], [9, 8, 7, 6])
        self.assertEqual(self.at("t", "depth=29,depth=0"), ["depth,t", "30,6", "0,9"])
        self.assertEqual(self.at("t", "depth=30,depth=..10"), ["depth,t", "0,9", "10,8", "30,6"])


if __name__ == "__main__":
    unittest.main()
