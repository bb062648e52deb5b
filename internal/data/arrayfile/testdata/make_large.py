"""Writes 7,000 and 70,000 samples of 784 float64 features in each format, for BenchmarkRead.

Usage: make_large.py FOLDER. A fifth of the values are not zero, as in MNIST.
"""
import os, sys

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io

os.makedirs(sys.argv[1], exist_ok=True)
os.chdir(sys.argv[1])
for n in 7_000, 70_000:
    x = np.random.default_rng(0).integers(-1020, 256, (n, 784), "i2").clip(0) / 255
    np.save(f"npy-{n}.npy", x)
    np.savez_compressed(f"npz-{n}.npz", x=x)
    scipy.io.savemat(f"mat7-{n}.mat", {"x": x}, do_compression=True)
    with h5py.File(f"hdf5-gzip-{n}.h5", "w") as f:
        f.create_dataset("x", data=x, compression="gzip", compression_opts=1)
    pd.DataFrame(x).rename(columns=str).to_parquet(f"parquet-columns-{n}.parquet")
    pq.write_table(pa.table({"x": pa.FixedSizeListArray.from_arrays(x.ravel(), 784)}), f"parquet-list-{n}.parquet")
