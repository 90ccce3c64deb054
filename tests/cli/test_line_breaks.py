"""Lines of values, against a plain statement of h5dump's rule."""
import h5py
import numpy as np
from harness import Case, run


def expected_lines(values, spell, width=80):
    """A line holds what fits in three columns less than the width, and always one value."""
    lines = []
    for number, (index, value) in enumerate(np.ndenumerate(values), 1):
        cell = " " + spell(value) + ("," if number < values.size else "")
        if index[-1] == 0 or len(lines[-1]) + len(cell) > width - 3:
            lines.append("   (" + ",".join(map(str, index)) + "):")
        lines[-1] += cell
    return lines


class LineBreaks(Case):
    def write(self, values):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f["x"] = values
        return self.tmp / "x.h5"

    def check(self, values, spell, width=80):
        text = self.output("dump", "-w", width, "-d", "x", self.write(values)).decode()
        self.assertEqual(text.split("DATA {\n")[1].splitlines()[:-3], expected_lines(values, spell, width))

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
