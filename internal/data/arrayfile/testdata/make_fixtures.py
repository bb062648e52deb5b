"""Writes fixtures/, and in fixtures.json what NumPy, SciPy, h5py and pyarrow put there.

Run it in this folder. Files named large* are gzipped, and do not seed the fuzz tests.
"""
import datetime, decimal, gzip, itertools, json, os, shutil

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
import scipy.sparse

rng = np.random.default_rng(0)
expected = {}
WORDS = ["cat", "λ dog", "", "a longer one"]
INTEGERS = "i1 u1 i2 u2 i4 u4 i8 u8".split()


class Refused(str):
    """A part of the message that refuses an entry."""


def describe(value):
    if isinstance(value, Refused):
        return {"refused": value}
    a = np.asarray(value)
    if a.dtype.kind in "OSU":
        return {"shape": a.shape, "strings": [s.decode() if isinstance(s, bytes) else str(s) for s in a.flat]}
    v = a.astype(float).ravel()
    gaps = {"gaps": np.flatnonzero(np.isnan(v)).tolist()} if np.isnan(v).any() else {}
    return {"shape": a.shape, "sum": np.nansum(v), "weighted_sum": np.nansum(v * np.arange(1, v.size + 1))} | gaps


def expect(name, entries):
    """Records the entries of a file, and returns its path."""
    expected.setdefault(name, {}).update({key: describe(value) for key, value in entries.items()})
    return "fixtures/" + name


def sample(dtype, *shape):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype.newbyteorder("="), endpoint=True).astype(dtype)
    return (rng.normal(size=shape) > 0 if dtype.kind == "b" else rng.normal(size=shape)).astype(dtype)


def every_type():
    return {f"{name}_{t}": sample(order + t, 3, 2)
            for t in INTEGERS + ["f2", "f4", "f8", "b1"] for name, order in [("little", "<"), ("big", ">")]}


def numpy_files():
    fortran = np.asfortranarray(sample(">f4", 2, 3, 4))
    np.save(expect("fortran.npy", {"": fortran}), fortran)
    with open(expect("version3.npy", {"": WORDS}), "wb") as f:
        np.lib.format.write_array(f, np.array(WORDS), version=(3, 0))
    arrays = every_type() | {"subnormal": np.array([6e-8, -3e-6, 0], "f2"), "empty": np.zeros((0, 3))}
    np.savez_compressed(expect("numbers.npz", arrays), **arrays)
    texts = {"big": np.array(WORDS, ">U12"), "bytes": np.array([b"a", b"bc"]),
             "fortran": np.asfortranarray(np.array(WORDS).reshape(2, 2)), "one": np.array("alone")}
    bad = {"pickled": np.array([{}, 1]), "complex": np.ones(2, complex), "records": np.zeros(2, "i4,f4"),
           "dates": np.zeros(2, "M8[s]"), "single": np.float64(1), "long doubles": np.ones(2, np.longdouble)}
    np.savez(expect("other.npz", texts | {k: Refused(k) for k in bad}), **texts, **bad)


def sparse_sample():
    return sample("f8", 6, 5) * (rng.random((6, 5)) < 0.3) * [1, 0, 0, 1, 1]


def cells(*values):
    return np.array(list(values) + [None], object)[:-1].reshape(-1, 1)


def mat_files():
    dense = sparse_sample()
    shared = {"sparse": scipy.sparse.csc_array(dense), "chars": np.array(["cat", "horse"]), "z": np.ones((2, 2), complex)}
    seen = {"sparse": dense, "z": Refused("complex")}
    old = {t: sample(t, 3, 2) for t in "f8 f4 i4 i2 u2 u1".split()}
    scipy.io.savemat(expect("v4.mat", old | shared | seen), old | shared, format="4")
    new = {t: sample(t, 2, 3, 2) for t in INTEGERS + ["f4", "f8", "b1"]} | shared | {
        "words": cells(*WORDS), "accents": np.array(["é", "λμ"]), "truth": scipy.sparse.csc_array(dense != 0),
        "zero": scipy.sparse.csc_array((2, 3)), "s": {"a": 1}, "mixed": cells("a", 1.0), "late": cells(*"abcdefghi", 1.0)}
    seen |= {"truth": dense != 0, "zero": np.zeros((2, 3)), "s": Refused("struct"),
             "mixed": Refused("cell array"), "late": Refused("cell 10")}
    scipy.io.savemat(expect("v6.mat", new | seen), new)
    scipy.io.savemat(expect("v7.mat", new | seen), new, do_compression=True)


def mat73_file():
    """Lays the variables out as MATLAB does."""
    x, dense = sample("f8", 5, 3, 2), sparse_sample()
    path = expect("v73.mat", {
        "x": x, "sparse": dense, "chars": ["cat", "ox"], "words": cells(*WORDS), "s": Refused("struct"),
        "none": Refused("empty"), "z": Refused("complex"), "mixed": Refused("cell array"), "table": Refused("object")})
    with h5py.File(path, "w", userblock_size=512) as f:
        def put(name, kind, value, **options):
            o = f.create_group(name) if value is None else f.create_dataset(name, data=np.asarray(value).T, **options)
            o.attrs["MATLAB_class"] = np.bytes_(kind)
            return o

        def empty(name, kind):
            o = put(name, kind, np.zeros(2, "u8"))
            o.attrs["MATLAB_empty"] = np.uint8(1)
            return o

        def chars(name, *rows):
            return put(name, "char", np.array([[ord(c) for c in row] for row in rows], "u2"))

        put("x", "double", x, chunks=(1, 2, 2), compression="gzip")
        m, group = scipy.sparse.csc_array(dense), put("sparse", "double", None)
        group.attrs["MATLAB_sparse"] = np.uint64(m.shape[0])
        group["data"], group["ir"], group["jc"] = m.data, m.indices.astype("u8"), m.indptr.astype("u8")
        chars("chars", "cat", "ox ")
        refs = [(chars(f"#refs#/{i}", w) if w else empty(f"#refs#/{i}", "char")).ref for i, w in enumerate(WORDS)]
        put("words", "cell", np.array(refs, h5py.ref_dtype).reshape(-1, 1))
        put("mixed", "cell", np.array([[f["x"].ref]], h5py.ref_dtype))
        put("s", "struct", None)
        put("s/a", "double", [[1.0]])
        put("z", "double", np.zeros((1, 1), [("real", "f8"), ("imag", "f8")]))
        put("table", "table", np.ones((6, 1), "u4"))
        empty("none", "double")
    with open(path, "r+b") as f:
        f.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def sparse_files():
    """Matrices with unsorted and repeated indices, as save_npz and as people store them."""
    row, col, data = [3, 0, 3, 1, 3], [2, 1, 2, 0, 0], [1.5, 2, 4, 8, 16]
    coo = scipy.sparse.coo_array((data, (row, col)), shape=(5, 3))
    csr = scipy.sparse.csr_array(([2, 8, 1.5, 16, 4], [1, 0, 2, 0, 2], [0, 1, 2, 2, 5, 5]), shape=(5, 3))
    for m in coo, csr, coo.tocsc(), coo.tobsr(), coo.todia():
        seen = Refused("tocsr") if m.format in ("bsr", "dia") else m.toarray()
        scipy.sparse.save_npz(expect(f"sparse-{m.format}.npz", {"data": seen}), m)
    matrices = {"X": csr, "by_columns": coo.tocsc(), "square": csr[:3], "outside": csr}
    arrays = {f"{k}_{part}": getattr(m, part) for k, m in matrices.items() for part in ["data", "indices", "indptr", "shape"]}
    arrays |= {"outside_shape": [5, 2], "y": np.arange(5)}
    np.savez(expect("sparse-several.npz", {
        "X": csr.toarray(), "by_columns": coo.toarray(), "square": Refused("by rows or by columns"),
        "outside": Refused("outside"), "y": arrays["y"]}), **arrays)


def nested_files():
    """The same cells and structs in three versions. parts_test.go has their values."""
    def numbers(first):
        return first + np.arange(6.0).reshape(3, 2)

    grid = cells(*map(numbers, [10, 20, 30, 40])).reshape(2, 2, order="F")
    pair = np.array([(numbers(50), "a"), (numbers(60), "b")], [("X", object), ("name", object)]).reshape(1, 2)
    inner = {"cells": cells("title", numbers(70)), "sparse": scipy.sparse.csc_array(numbers(80))}
    nested = {"grid": grid, "pair": pair, "s": {"X": numbers(0), "inner": inner, "none": np.zeros((0, 0)), "y": cells(*WORDS)}}
    seen = {"grid": Refused("cell array"), "pair": Refused("struct"), "s": Refused("struct")}
    scipy.io.savemat(expect("nested-v6.mat", seen), nested)
    scipy.io.savemat(expect("nested-v7.mat", seen), nested, do_compression=True)
    with h5py.File(expect("nested-v73.mat", seen), "w", userblock_size=512) as f:
        refs = itertools.count()

        def references(name, values):
            stored = [put(f"#refs#/{next(refs)}", v).ref for v in values.flat]
            return f.create_dataset(name, data=np.array(stored, h5py.ref_dtype).reshape(values.shape).T)

        def put(name, value):
            if isinstance(value, dict):
                o, kind = f.create_group(name), "struct"
                for field, v in value.items():
                    put(f"{name}/{field}", v)
            elif scipy.sparse.issparse(value):
                o, kind = f.create_group(name), "double"
                o.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
                o["data"], o["ir"], o["jc"] = value.data, value.indices.astype("u8"), value.indptr.astype("u8")
            elif len(value) == 0:
                o, kind = f.create_dataset(name, data=np.zeros(2, "u8")), "double"
                o.attrs["MATLAB_empty"] = np.uint8(1)
            elif isinstance(value, str):
                o, kind = f.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2")), "char"
            elif value.dtype.names:
                o, kind = f.create_group(name), "struct"
                for field in value.dtype.names:
                    references(f"{name}/{field}", value[field])
            elif value.dtype == object:
                o, kind = references(name, value), "cell"
            else:
                o, kind = f.create_dataset(name, data=value.T), "double"
            o.attrs["MATLAB_class"] = np.bytes_(kind)
            return o

        for name, value in nested.items():
            put(name, value)
    with open("fixtures/nested-v73.mat", "r+b") as f:
        f.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def hdf5_file(name, fill, **options):
    with h5py.File("fixtures/" + name, "w", **options) as f:
        def put(key, value, refused=None, **options):
            f.create_dataset(key, data=value, **options)
            expect(name, {key: Refused(refused) if refused else value})

        fill(f, put, lambda key, value: expect(name, {key: value}))


def layouts(f, put, note):
    x = sample("f4", 7, 5)
    put("a/b/plain", x)
    put("a/packed", x, chunks=(3, 2), compression="gzip", shuffle=True, fletcher32=True)
    put("odd", sample("u1", 5), chunks=(3,), fletcher32=True)
    put("lzf", np.tile(x, (4, 3)), chunks=(20, 15), compression="lzf")
    put("one chunk", x, chunks=x.shape, compression="gzip")
    put("one plain chunk", x, chunks=x.shape)
    put("roomy", x, chunks=(2, 2), maxshape=(9, 11))
    put("growing", sample(">i2", 3, 9, 2), chunks=(2, 2, 1), maxshape=(5, None, 2), compression="gzip")
    put("boundless", x, chunks=(3, 3), maxshape=(None, None), compression="gzip")
    gaps = f.create_dataset("gaps", (6, 4), "f8", chunks=(2, 3), fillvalue=7)
    gaps[2:4] = 1
    note("gaps", gaps[...])
    for key in "compact", "early":
        plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        plist.set_layout(h5py.h5d.COMPACT) if key == "compact" else plist.set_chunk((2, 2))
        plist.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        h5py.Dataset(h5py.h5d.create(f.id, key.encode(), h5py.h5t.IEEE_F32LE, h5py.h5s.create_simple(x.shape), plist))[...] = x
        note(key, x)
    f["a/b/cycle"], f["alias"] = f["a"], f["a/b/plain"]
    note("alias", x)


def types(f, put, note):
    for key, value in every_type().items():
        put(key, value)
    put("words", np.array(WORDS, object), dtype=h5py.string_dtype())
    put("fixed", np.array([b"a", b"bcd"]), compression="gzip")
    put("empty", np.zeros((0, 2)))
    f["type"] = np.dtype("f4")
    put("named type", sample("f4", 3), dtype=f["type"])
    for i in range(12):
        f["words"].attrs[f"note {i}"] = np.arange(9)
    put("z", np.ones(2, complex), "complex")
    put("records", np.zeros(2, "i4,f4"), "records")
    put("scalar", 1.0, "single number")
    put("long", np.ones(2, np.longdouble), "floating-point")
    put("scaled", np.arange(9), "scale-offset", scaleoffset=0)
    put("unwritten", None, "never written", shape=(9, 9), dtype="f4")
    put("ragged", None, "varying length", shape=(2,), dtype=h5py.vlen_dtype("i4"))
    put("outside", None, "another file", shape=(2,), dtype="i4", external=[("other.bin", 0, 8)])
    f.create_dataset("hollow", (8000, 8000), "u1", chunks=(8, 8), maxshape=(None, None))[0, 0] = 1
    f["soft"], f["elsewhere"] = h5py.SoftLink("/words"), h5py.ExternalLink("other.h5", "/x")
    f.create_virtual_dataset("virtual", h5py.VirtualLayout((2,), "i4"))
    for key, part in {"hollow": "limit", "soft": 'soft link to "/words"', "elsewhere": "another file", "virtual": "virtual"}.items():
        note(key, Refused(part))


def deep_indexes(f, put, note):
    """Enough chunks and links for B-trees of several levels, paged arrays and nested heap blocks."""
    x = sample("u1", 50, 45)
    put("fixed", x, chunks=(1, 1))
    put("boundless", x, chunks=(1, 1), maxshape=(None, None))
    growing = f.create_dataset("growing", (300_000,), "u1", chunks=(1,), maxshape=(None,))
    for start in 0, 131_000, 140_000, 299_700:
        growing[start:start + 300] = sample("u1", 300)
    note("growing", growing[...])
    group = f.create_group("many")
    for i in range(1500):
        group[f"{i:0400}"] = group
    for i in range(0, 1500, 100):
        put(f"many/{i}", sample("u1", 2))


def parquet_files():
    n = 40
    columns = {t: sample(t, n) for t in INTEGERS + ["f2", "f4", "f8", "b1"]} | {"words": np.array(WORDS * 10, object)}
    frame = pd.DataFrame(columns, index=pd.Index(np.arange(n) ** 2, name="id"))
    frame["kind"] = pd.Categorical(columns["words"])
    frame.to_parquet(expect("pandas.parquet", columns | {"kind": columns["words"], "id": frame.index}))
    expected["pandas.parquet"]["id"]["index"] = True

    x = sample("f4", n, 3).round(1)
    few = {k: columns[k] for k in ["i4", "u8", "f8", "b1", "words"]}
    table = pa.table(few | {"x": list(x), "fixed": pa.FixedSizeListArray.from_arrays(x.ravel(), 3)})
    encodings = {"i4": "DELTA_BINARY_PACKED", "u8": "DELTA_BINARY_PACKED", "f8": "BYTE_STREAM_SPLIT", "words": "DELTA_LENGTH_BYTE_ARRAY"}
    for name, options in {
        "none": dict(row_group_size=25, data_page_size=64, write_batch_size=8, dictionary_pagesize_limit=64),
        "gzip": dict(version="1.0", write_page_checksum=True), "brotli": dict(use_dictionary=False),
        "zstd": dict(data_page_version="2.0"), "lz4": {}, "snappy": {},
        "delta": dict(use_dictionary=False, column_encoding=encodings, data_page_version="2.0"),
    }.items():
        path = expect(name + ".parquet", few | {"x": x, "fixed": x})
        pq.write_table(table, path, compression=name.replace("delta", "none"), store_schema=False, **options)

    nulls = {"null": ([1.0, None, 3.0], [1, np.nan, 3]), "null word": (["a", "b", None], ["a", "b", ""]),
             "null in list": ([[1, 2], [1, 2], [None, 2]], [[1, 2], [1, 2], [np.nan, 2]]), "nothing": ([None] * 3, [np.nan] * 3)}
    bad = {"ragged": ([[1, 2], [1, 2], [1, 2, 3]], "row 3 has 3 values but row 1 has 2"),
           "evenly ragged": ([[1], [1, 2], [1, 2, 3]], "row 2 has 2"), "no list": ([[1, 2], None, [1, 2]], "row 2 has no list"),
           "nested": ([[[1]]] * 3, "lists of lists"), "bytes": ([b"a"] * 3, "raw bytes"),
           "decimal": ([decimal.Decimal("1.5")] * 3, "decimals"), "time": ([datetime.datetime(2020, 1, 1)] * 3, "dates")}
    table = pa.table({k: v for k, (v, _) in (nulls | bad).items()} | {"point": [{"x": i} for i in range(3)]})
    path = expect("bad.parquet", {k: Refused(part) for k, (_, part) in bad.items()} | {"point.x": range(3)})
    expect("bad.parquet", {k: read for k, (_, read) in nulls.items()})
    pq.write_table(table, path, store_schema=False)


shutil.rmtree("fixtures", ignore_errors=True)
os.mkdir("fixtures")
numpy_files()
mat_files()
mat73_file()
parquet_files()
for libver in "earliest", "latest":
    hdf5_file(f"layouts-{libver}.h5", layouts, libver=libver, userblock_size=1024)
    hdf5_file(f"types-{libver}.h5", types, libver=libver, track_order=libver == "latest")
    large = f"large-{libver}.h5"
    hdf5_file(large, deep_indexes, libver=libver)
    with open("fixtures/" + large, "rb") as plain, open(f"fixtures/{large}.gz", "wb") as packed:
        packed.write(gzip.compress(plain.read(), mtime=0))
    os.remove("fixtures/" + large)
    expected[large + ".gz"] = expected.pop(large)
sparse_files()
nested_files()
with open("fixtures.json", "w") as f:
    f.write("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in expected.items()) + "\n}\n")
