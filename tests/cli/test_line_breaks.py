"""Lines of values, against a plain statement of h5dump's rule."""
import h5py
import numpy as np
from harness import Case, run


def expected_lines(values, spell, width=80, refills=()):
    """A line holds what fits in three columns less than the width, and always one value. A row starts a line,
    unless its number is among the refills; but no line holds more values than a row."""
    lines, on_line, row = [], 0, values.shape[-1]
    for number, (index, value) in enumerate(np.ndenumerate(values), 1):
        cell = " " + spell(value) + ("," if number < values.size else "")
        starts_row = index[-1] == 0 and (number - 1) // row not in refills
        if starts_row or on_line == row or len(lines[-1]) + len(cell) > width - 3:
            lines.append("   (" + ",".join(map(str, index)) + "):")
            on_line = 0
        lines[-1] += cell
        on_line += 1
    return lines


def data_lines(text):
    return text.decode().split("DATA {\n")[1].split("\n   }")[0].splitlines()


class LineBreaks(Case):
    def write(self, values):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f["x"] = values
        return self.tmp / "x.h5"

    def check(self, values, spell, width=80):
        text = self.output("dump", "-w", width, "-d", "x", self.write(values))
        self.assertEqual(data_lines(text), expected_lines(values, spell, width))

    def test_numbers_of_mixed_length_in_rows_of_any_length(self):
        random = np.random.default_rng(1)
        for shape in [(70_000,), (3, 20_001), (9000, 3), (11, 12, 130)]:
            values = random.choice([-1, 1], shape) * 10 ** random.uniform(-7, 13, shape)
            for width in (20, 80, 500):
                self.check(values, lambda x: "%g" % x, width)
            self.check(values.astype("i8"), str)

    def test_a_special_byte_is_escaped_at_any_place_in_a_string(self):
        strings = ["x" * before + "\x7f" + "y" * after for before in range(100) for after in range(52)]
        self.check(np.array(strings, h5py.string_dtype()), lambda s: '"' + s.replace("\x7f", r"\177") + '"')

    def test_indices_that_ignore_the_stride_get_a_warning(self):
        file = self.write(np.arange(1000))
        self.assertIn(b"ignores the stride", run("dump", "-d", "x[0;2;400;]", file).stderr)
        self.assertIn(b"(0): 0, 2, 4\n", self.output("dump", "-d", "x[0;2;3;]", file))


class Refills(Case):
    """h5dump reads 32 MiB at a time. `tests/run differential` holds the rule against h5dump itself."""

    def write(self, words):
        """Strings of which 16 fill h5dump's buffer."""
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f.create_dataset("x", data=words.astype(f"S{2 << 20}"), dtype=self.null_terminated(2 << 20))
        return self.tmp / "x.h5"

    def null_terminated(self, size):
        string = h5py.h5t.C_S1.copy()
        string.set_size(size)
        return h5py.Datatype(string)

    def test_a_row_that_starts_the_buffer_starts_no_line(self):
        random = np.random.default_rng(2)
        for shape, refills in [((7, 5), {3, 6}), ((2, 18), {1}), ((2, 4, 5), {3, 4, 7}), ((3, 2, 4), {4})]:
            words = random.choice(["", "", "a", "b" * 25], shape)
            file = self.write(words)
            for width, threads in (40, 1), (60, 3), (80, 2):
                text = self.output("dump", "-w", width, "--threads", threads, "-d", "x", file)
                self.assertEqual(data_lines(text), expected_lines(words, '"{}"'.format, width, refills))

    def test_a_subset_starts_a_line_with_each_row(self):
        text = self.output("dump", "-w", 27, "-d", "x[0,0;;7,5]", self.write(np.full((7, 5), ""))).decode()
        self.assertEqual([row for row in range(7) if f"({row},0):" not in text], [])

    def test_the_buffer_holds_elements_as_c_lays_them_out(self):
        # The lines are those of h5dump 2.2.0. In its buffer, these half floats take four bytes each.
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f.create_dataset("x", (2050, 4100), "f2", chunks=(100, 4100))
        text = self.output("dump", "-w", 4000, self.tmp / "x.h5")
        self.assertEqual([row for row in range(2040, 2050) if b"(%d,0):" % row not in text], [2046])
