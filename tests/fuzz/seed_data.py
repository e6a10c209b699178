"""Writes a small file of each kind into the folder that is given, as seeds for fuzz_data."""

import sys
from pathlib import Path

import numpy as np
import scipy.io

folder = Path(sys.argv[1])
for path in (Path(scipy.io.__file__).parent / "matlab/tests/data").glob("*.mat"):
    if path.stat().st_size < 1000:
        (folder / path.name).write_bytes(path.read_bytes())

for code in ("<f8", ">f2", "<c8", ">i2", "?", "U1"):
    x = np.arange(6).reshape(2, 3).astype(code)
    np.save(folder / f"{np.dtype(code).name}.npy", x)
    scipy.io.savemat(folder / f"{np.dtype(code).name}.mat", {"x": {"a": x, "b": np.array([x, "é", []], object)}})
np.save(folder / "string.npy", "text")
np.savez(folder / "stored.npz", x=1, y=2)
np.savez_compressed(folder / "deflated.npz", x=np.eye(3))
np.savetxt(folder / "table.txt.gz", np.eye(2))
