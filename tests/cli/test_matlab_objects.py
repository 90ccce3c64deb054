"""MATLAB's strings, times, categoricals and tables."""
import json
import unittest

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from conventions import DecodeCase
from harness import run
from matlab_objects import (MARK, Instance, categorical, column, datetime, duration, save, string,
                            string_words, table, timetable)


class Arrays(DecodeCase):
    def test_strings(self):
        rows = [["naïve 😀", "", "a,b"], [None, "=1+2", "z"]]
        save(self.file, s=string(*rows), cells=[[string(["x"]), "y"]])
        self.assertEqual(self.json("/"), {"s": rows, "cells": ["x", "y"]})
        self.assertEqual(self.csv("s", "--slice", "::-1,::2"), [",z", 'naïve 😀,"a,b"'])
        self.assertEqual(self.npy("s")[0].tolist(), rows[0])

    def test_times(self):
        fine = np.array([[(1.7e12, 0.125)]], [("real", "f8"), ("imag", "f8")])
        save(
            self.file,
            t=datetime("1500-01-01", "2025-04-01T12:00:00.250", "NaT"),
            d=duration(1.5, np.nan, -60),
            fine=Instance("datetime", data=fine),
            zero=Instance("duration"),
            none=Instance("datetime"),
        )
        self.assertEqual(
            self.json("/"),
            {
                "t": ["1500-01-01T00:00:00", "2025-04-01T12:00:00.250", None],
                "zero": 0,
                "d": [1.5, None, -60],
                "fine": "2023-11-14T22:13:20.000125",
                "none": [],
            },
        )
        assert_array_equal(
            self.npy("t")[:, 0], np.array(["1500-01-01", "2025-04-01T12:00:00.250", "NaT"], "M8[us]")
        )
        [s] = self.stats("d")
        self.assertEqual((s["min"], s["missing"]), (-60, 1))

    def test_a_time_zone_is_told(self):
        save(self.file, t=datetime("2025-04-01T16:00", tz="America/New_York"))
        lines, note = self.noted("export", "t", "--decode")
        self.assertEqual(lines, ["2025-04-01T16:00:00"])
        self.assertIn("America/New_York; its times are given in UTC", note)

    def test_categoricals(self):
        save(self.file, c=categorical(["low", "high"], 2, 0, 1), bad=categorical(["low"], 2))
        self.assertEqual(self.json("c"), ["high", None, "low"])
        self.assertIn("the code 2", self.refused("bad"))

    def test_numbers_that_look_like_a_handle_stay_numbers(self):
        words = [MARK, 2, 1, 1, 1, 9]
        save(self.file, s=string(["x"]), n=np.uint32(words)[:, None])
        self.assertEqual(self.json("n"), words)


class Tables(DecodeCase):
    def test_columns_of_every_kind(self):
        save(
            self.file,
            t=table(
                2,
                ["a", "b"],
                ["m", "", "", "", "", ""],
                x=np.arange(8.0).reshape(2, 2, 2),
                x_1=np.array([[True], [False]]),
                text=[["p"], [""]],
                pair=string(["q", "r"], ["s", "t"]),
                wait=duration(1, 2),
                mixed=[[np.int8([[3]])], [column(4.5)]],
            ),
        )
        self.assertEqual(
            self.csv("t"),
            [
                "Row,x_1,x_2,x_3,x_4,x_1_6,text,pair_1,pair_2,wait,mixed",
                "a,0.0,2.0,1.0,3.0,TRUE,p,q,r,1.0,3.0",
                "b,4.0,6.0,5.0,7.0,FALSE,,s,t,2.0,4.5",
            ],
        )
        self.assertEqual(self.csv("t", "--fields", "pair_2", "--slice", "::-1"), ["Row,pair_2", "b,t", "a,r"])
        self.assertEqual(self.noted("export", "t/x_4", "--at", "Row=b")[0], ["7.0"])
        self.assertIn(b"[m]", run("show", self.file, "t/x_1").stdout)

    def test_a_table_without_an_index_and_one_without_columns(self):
        save(self.file, t=table(1, a=column(1), b=column(2), c="text"), none=table(0))
        self.assertEqual(self.csv("t", "--fields", "c,a"), ["c,a", "text,1.0"])
        self.assertEqual((self.json("none"), self.csv("none", "--format", "csv")), ({}, []))

    def test_what_is_nested_needs_json(self):
        save(self.file, t=table(2, a=column(1, 2), b=[[column(1, 2)], ["x"]], inner=table(2, c=column(3, 4))))
        self.assertEqual(
            json.loads("".join(self.csv("t"))), {"a": [1, 2], "b": [[1, 2], "x"], "inner": {"c": [3, 4]}}
        )
        done = run("export", self.file, "t", "--decode", "--format", "csv")
        self.assertEqual((done.stdout, done.stderr.count(b"it is left out")), (b"a\n1.0\n2.0\n", 2))

    def test_row_times(self):
        def regular(origin, step=None, rate=np.nan):
            rule = {
                "origin": origin,
                "specifiedAsRate": np.array([[step is None]]),
                "sampleRate": column(rate),
                "stepSize": step or duration(1 / rate),
            }
            return timetable(3, rule, x=column(1, 2, 3))

        month = Instance(
            "calendarDuration", components={"months": column(1), "days": column(0), "millis": column(0)}
        )
        save(
            self.file,
            listed=timetable(2, datetime("2020-01-31", "2020-02-01"), x=column(1, 2)),
            rate=regular(Instance("duration"), rate=10),
            step=regular(duration(5), duration(0.5)),
            months=regular(datetime("2020-01-31"), month),
            zoned=regular(datetime("2020-01-31", tz="Asia/Baku"), month),
        )
        self.assertEqual(self.json("rate")["Time"], [0, 0.1, 0.2])
        self.assertEqual(self.json("step")["Time"], [5, 5.5, 6])
        self.assertEqual(
            [t[:10] for t in self.json("months")["Time"]], ["2020-01-31", "2020-02-29", "2020-03-31"]
        )
        self.assertEqual(
            self.noted("export", "listed", "--at", "Time=2020-02")[0], ["Time,x", "2020-02-01T00:00:00,2.0"]
        )
        self.assertIn("calendar of a time zone", self.refused("zoned"))

    def test_arrays_of_structs(self):
        big = np.int64([[2**62 + 1]])
        save(
            self.file,
            {
                "s": {
                    "id": [big, big],
                    "on": [np.array([[True]]), column()],
                    "tag": [string(["a"]), "b"],
                    "at": [datetime("2020-01-01"), datetime("NaT")],
                }
            },
        )
        self.assertEqual(self.csv("s", "--format", "csv"),
                         ["id,on,tag,at", f"{2**62 + 1},TRUE,a,2020-01-01T00:00:00", f"{2**62 + 1},,b,"])
        self.assertEqual(
            self.noted("export", "s", "--at", "tag=b", "--fields", "id")[0], ["id", str(2**62 + 1)]
        )
        self.assertEqual(self.json("s")[1]["tag"], "b")

    def test_export_takes_every_path_that_stats_prints(self):
        save(self.file, {"s": {"v": [column(1), [[column(2), column(3)], [column(4), {"w": column(5)}]]]}},
             t=table(1, **{"a/b (c)": column(6), "a@d": duration(7), "e": [[{"f": column(8)}]]}))
        found = self.stats()
        self.assertEqual(sorted(s["mean"] for s in found), list(range(1, 9)))
        for s in found:
            self.assertEqual(float(self.output("export", self.file, s["path"])), s["mean"], s["path"])
            self.assertEqual(self.stats(s["path"]), [s])
        self.assertIn("one index from 1 to 2", self.refused("s(3)/v"))
        self.assertIn("did you mean 'a@d'", self.refused("t/a_d"))


class Faults(DecodeCase):
    def check_undecoded(self, cause):
        lines, note = self.noted("export", "/", "--decode")
        found = json.loads("".join(lines))
        self.assertEqual((list(found["bad"]), found["x"]), (["undecoded_class"], 1))
        self.assertIn(cause, note)

    def test_an_object_that_is_malformed_costs_only_itself(self):
        words = string_words([["abc"]])
        for bad, cause in (
            (Instance("containers.Map"), "class containers.Map"),
            (string(["\ud83d"]), "UTF-16"),
            (Instance("string", any=words[None, :-1]), "do not fit"),
            (table(-1), "-1 rows"),
            (Instance("string", any=np.uint64([[1, 2, 2**40, 2**40]])), "cut short"),
            (Instance("datetime", data="x", tz=column(1)), "not one row"),
            (datetime("2020", tz="UTCLeapSeconds"), "leap seconds"),
            (Instance("table", data=[[column(1)]]), "1 variables but 0 names"),
        ):
            save(self.file, bad=bad, x=column(1))
            self.check_undecoded(cause)

    def test_a_table_that_holds_itself(self):
        itself = np.uint32([[MARK, 2, 1, 1, 1, 1]]).T
        save(self.file, t=table(1, a=itself, b=[[itself]], c=column(1)))
        self.assertEqual(self.json("t")["a"]["a"], {"same_as": "/t/a"})
        self.assertEqual(self.stats()[-1]["path"], "/t/c")

    def test_each_word_of_the_directory_may_be_wrong(self):
        path = save(self.file, bad=string(["a"]), x=column(1))
        with h5py.File(self.file) as f:
            start, size = f[path].id.get_offset(), f[path].size
        sound = self.file.read_bytes()
        for offset in range(start, start + size, 4):
            self.file.write_bytes(sound[:offset] + b"\xff\xff\xff\x7f" + sound[offset + 4:])
            done = run("export", self.file, "/", "--decode")
            found = json.loads(done.stdout)
            self.assertTrue(
                found["x"] == 1 and (found["bad"] == "a" or "undecoded_class" in found["bad"]), found
            )


if __name__ == "__main__":
    unittest.main()
