"""mypy finds each mistake in a user's program, and no fault with the right calls."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[3] / "python"

RIGHT = ['h5quill.File("a.h5", threads=1, aws_region=b"x")', 'h5quill.File.in_memory(b"", threads=1)',
         'h5quill.check("a.h5", exclude="x").findings[0].cause.upper()',
         'h5quill.repack("a", "b", compress="gzip", chunks=(1, None))',
         'h5quill.assert_equal("a", "b", abs=1e-6)', 'h5quill.recover("a", "b").verdict == "all"']
WRONG = ['h5quill.File("a.h5", tread=1)', 'h5quill.File.in_memory(b"", tread=1)',
         'h5quill.check("a.h5", exlude="x")', 'h5quill.diff("a", "b", atol=1)',
         'h5quill.assert_equal("a", "b", atol=1)', 'h5quill.repack("a", "b", compression="gzip")',
         'h5quill.recover("a", "b", forse=True)', 'h5quill.diff("a", "b").equals',
         'h5quill.check("a.h5").verdict == "sund"']

lines = ["import h5quill", *RIGHT, *WRONG]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "use.py").write_text("\n".join(lines))
    done = subprocess.run(["mypy", "--strict", "--follow-imports=silent", "use.py"], cwd=folder, text=True,
                          env={**os.environ, "MYPYPATH": str(PACKAGE)}, capture_output=True)
faulted = {lines[int(line.split(":")[1]) - 1] for line in done.stdout.splitlines() if ": error:" in line}
if faulted != set(WRONG):
    sys.exit(f"mypy judged these wrongly: {sorted(faulted ^ set(WRONG))}\n{done.stdout}{done.stderr}")
print(f"mypy found all {len(WRONG)} mistakes")
