package datafile

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
)

func matFile(t *testing.T, name string) files {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return files{"data": string(content)}
}

func TestCellsAndStructs(t *testing.T) {
	const first, second = `3×2 [0 1 2 3 4 5] `, `3×2 [10 11 12 13 14 15] `
	cells, structs := matFile(t, "cells.mat"), matFile(t, "structs.mat")

	wantTable(t, cells, Request{Features: "X{1}"}, first+`["0" "1" "0"]`)
	wantTable(t, cells, Request{Features: "X{1,2}"}, second+`["cat" "dog" "dog"]`)
	wantTable(t, cells, Request{Features: "X{2}", Labels: "Y{1}"}, second+`["0" "1" "0"]`)
	wantUserError(t, cells, Request{}, `variable "X" is a cell array; set features to one of its parts: X{1} (3×2), X{2} (3×2)`)
	wantUserError(t, cells, Request{Features: "X{1}", Labels: "Y"}, `set labels to one of its parts: Y{1} (1×3), Y{2} (1×3)`)
	wantUserError(t, cells, Request{Features: "X{0}"}, `X holds: X{1} (3×2), X{2} (3×2)`)

	wantTable(t, structs, Request{Features: "src.X"}, first+`["0" "1" "0"]`)
	wantTable(t, structs, Request{Features: "tgt.X"}, second+`[]`)
	wantUserError(t, structs, Request{}, "two of: src.X (3×2), src.y (1×3), tgt.X (3×2)")

	wantTable(t, matFile(t, "struct.mat"), Request{}, first+`["0" "1" "0"]`)
	wantTable(t, matFile(t, "extras.mat"), Request{}, first+`[]`)
}

func TestSparseMatrix(t *testing.T) {
	csr := func(rows, columns int64, more ...arrayfile.Array) files {
		return npz(append(more,
			arrayfile.NewArray("indices", []int64{1, 1, 0}), arrayfile.NewArray("indptr", []int64{0, 2, 2, 3}),
			arrayfile.NewArray("format", []string{"csr"}), arrayfile.NewArray("shape", []int64{rows, columns}),
			arrayfile.NewArray("data", []float64{1, 2, 4}))...)
	}
	wantTable(t, csr(3, 2), Request{}, `3×2 [0 3 0 0 4 0] []`)
	wantTable(t, csr(3, 2, arrayfile.NewArray("y", []int64{0, 1, 0})), Request{}, `3×2 [0 3 0 0 4 0] ["0" "1" "0"]`)
	wantUserError(t, csr(3, 2e9), Request{}, "over the limit")
	wantUserError(t, csr(4, 2), Request{}, "indices of a sparse matrix")
}

func TestIndicatorLabels(t *testing.T) {
	x := arrayfile.NewArray("X", []float64{1, 2, 3, 4, 5, 6}, 3, 2)
	withY := func(rows, columns int, y ...float64) files { return npz(x, arrayfile.NewArray("Y", y, rows, columns)) }
	wantTable(t, withY(3, 2, -1, 1, 1, -1, -1, -1), Request{}, `3×2 [1 2 3 4 5 6] ["1" "0" ""]`)
	wantUserError(t, withY(3, 2, 0, 1, 1, 1, 1, 0), Request{}, `variable "Y", row 2: it has 2 labels`)
	wantUserError(t, withY(2, 3, 0, 1, 1, 1, 0, 1), Request{}, `variable "Y", column 3: it has 2 labels`)
	wantUserError(t, withY(3, 2, 0, 1, -1, 1, 1, 0), Request{}, "neither a label for each sample nor one-hot")
}

func TestGapsInAnArray(t *testing.T) {
	x := npz(arrayfile.NewArray("X", []float64{1, 2, math.NaN(), -999}, 2, 2))
	notes := wantTable(t, x, Request{MissingValues: []string{"-999"}}, `2×2 [1 2 NaN NaN] []`)
	if !strings.Contains(notes, "2 of 4, starting at sample 2, feature 1") {
		t.Error(notes)
	}
}
