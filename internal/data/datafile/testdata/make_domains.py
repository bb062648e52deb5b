"""Writes the MAT files of arrays_test.go. Run it in this folder."""
import numpy as np
from scipy.io import savemat


def cells(*values):
    return np.array(list(values) + [None], object)[:-1]


a, b = np.arange(6.0).reshape(3, 2), np.arange(10.0, 16).reshape(3, 2)
savemat("cells.mat", {"X": cells(a, b), "Y": cells([0, 1, 0], cells("cat", "dog", "dog"))})
savemat("structs.mat", {"src": {"X": a, "y": [0, 1, 0]}, "tgt": {"X": b}})
savemat("struct.mat", {"set": {"train": {"fts": a, "labels": [0, 1, 0]}, "about": "digits"}})
savemat("extras.mat", {"A": a, "options": {"X": b, "y": [0, 1, 0]}})
