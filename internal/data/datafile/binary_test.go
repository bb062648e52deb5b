package datafile

import (
	"archive/zip"
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
)

const (
	idxImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x02\x00\x00\x00\x02\x01\x02\x03\x04\x05\x06\x07\xff"
	idxLabels = "\x00\x00\x08\x01\x00\x00\x00\x02\x07\x03"
)

func TestIDX(t *testing.T) {
	const want = `2×4 [1 2 3 4 5 6 7 255] ["7" "3"]`
	wantTable(t, files{"data": idxImages, "y": gzipped(idxLabels)}, Request{Labels: "y"}, want)
	wantTable(t, files{"t-images-idx3": idxImages, "t-labels-idx1": idxLabels}, Request{Path: "t-images-idx3"}, want)
	wantTable(t, files{"data/x": idxImages, "data/y": idxLabels}, Request{Features: "x", Labels: "y"}, want)
	wantTable(t, files{"data": "\x00\x00\x0b\x02\x00\x00\x00\x01\x00\x00\x00\x02\xff\xfe\x01\x00"}, Request{}, `1×2 [-2 256] []`)

	wantUserError(t, files{"data": idxImages[:20]}, Request{}, "cut off")
	wantUserError(t, files{"data": idxImages + "x"}, Request{}, "1 bytes more")
	wantUserError(t, files{"data": idxLabels}, Request{}, "as a file of labels does")
	wantUserError(t, files{"data": "\x00\x00\x08\x03" + strings.Repeat("\xff", 12)}, Request{}, "over the limit")
}

func npz(arrays ...arrayfile.Array) files {
	var archive bytes.Buffer
	if err := arrayfile.WriteNPZ(&archive, arrays...); err != nil {
		panic(err)
	}
	return files{"data": archive.String()}
}

func TestVariables(t *testing.T) {
	values := []float64{1, 2, 3, 4, 5, 6}
	rows, columns := arrayfile.NewArray("X", values, 3, 2), arrayfile.NewArray("X", values, 2, 3)
	y := arrayfile.NewArray("y", []int64{0, 1, 0})

	wantTable(t, npz(rows, y), Request{}, `3×2 [1 2 3 4 5 6] ["0" "1" "0"]`)
	wantTable(t, npz(columns, y), Request{}, `3×2 [1 4 2 5 3 6] ["0" "1" "0"]`)
	wantTable(t, npz(columns, y), Request{Labels: "none"}, `3×2 [1 4 2 5 3 6] []`)
	wantTable(t, npz(columns), Request{ExpectedFeatures: 2}, `3×2 [1 4 2 5 3 6] []`)
	wantTable(t, npz(rows, arrayfile.NewArray("y", []string{"b", "a", ""})), Request{}, `3×2 [1 2 3 4 5 6] ["b" "a" ""]`)
	wantTable(t, npz(rows, arrayfile.NewArray("y", []float64{1, math.NaN(), 2})), Request{}, `3×2 [1 2 3 4 5 6] ["1" "" "2"]`)
	wantTable(t, npz(rows, arrayfile.NewArray("y", []float64{0, 1, 1, 0, 0, 0}, 3, 2)), Request{}, `3×2 [1 2 3 4 5 6] ["1" "0" ""]`)

	stack := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	wantTable(t, npz(arrayfile.NewArray("X", stack, 3, 2, 2), y), Request{}, `3×4 [0 1 2 3 4 5 6 7 8 9 10 11] ["0" "1" "0"]`)
	wantTable(t, npz(arrayfile.NewArray("X", stack, 2, 2, 3), y), Request{}, `3×4 [0 3 6 9 1 4 7 10 2 5 8 11] ["0" "1" "0"]`)

	wantUserError(t, npz(arrayfile.NewArray("X", stack[:9], 3, 3), y), Request{}, "could be rows or columns")
	wantUserError(t, npz(arrayfile.NewArray("X", stack, 6, 2), y), Request{}, `variable "X": it is 6×2, but there are 3 labels`)
	wantUserError(t, npz(arrayfile.NewArray("A", values, 3, 2), arrayfile.NewArray("B", values, 3, 2)), Request{}, "A (3×2), B (3×2)")
	wantUserError(t, npz(rows, y), Request{Labels: "z"}, "the file holds: X (3×2), y (3)")
	wantUserError(t, npz(arrayfile.NewArray("X", []float64{1, 2, math.Inf(1), 4}, 2, 2)), Request{}, `variable "X": sample 2, feature 1: the value is infinite`)
}

func TestParquet(t *testing.T) {
	type row struct {
		ID     int64     `parquet:"id"`
		Pixels []float32 `parquet:"pixels,list"`
		Label  *string   `parquet:"label,optional"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{1, []float32{1, 2}, new("cat")}, {2, []float32{3, 4}, nil}}); err != nil {
		t.Fatal(err)
	}
	wantTable(t, files{"data": file.String()}, Request{}, `2×2 [1 2 3 4] ["cat" ""]`)
}

func pngOf(shade uint8, width int) string {
	img := image.NewRGBA(image.Rect(0, 0, width, 1))
	for x := range width {
		img.Set(x, 0, color.Gray{Y: shade})
	}
	var encoded bytes.Buffer
	png.Encode(&encoded, img)
	return encoded.String()
}

func zipped(content files) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range content {
		f, _ := w.Create(name)
		f.Write([]byte(text))
	}
	w.Close()
	return archive.String()
}

func TestImages(t *testing.T) {
	byFolder := files{
		"data/cat/10.png": pngOf(2, 2), "data/cat/9.png": pngOf(1, 2), "data/dog/1.PNG": pngOf(3, 2),
		"data/.DS_Store": "x", "data/__MACOSX/cat/9.png": "x", "data/README": "x",
	}
	const want = `3×2 [1 1 2 2 3 3] ["cat" "cat" "dog"]`
	wantTable(t, byFolder, Request{}, want)
	wantTable(t, files{"data": zipped(byFolder)}, Request{}, want)

	byName := files{"data/id_1_label_7.png": pngOf(1, 1), "data/id_2_label_3.png": pngOf(2, 1)}
	wantTable(t, byName, Request{}, `2×1 [1 2] ["7" "3"]`)
	wantTable(t, byName, Request{Labels: `id_(\d+)`}, `2×1 [1 2] ["1" "2"]`)
	wantUserError(t, byName, Request{Labels: `(7)`}, "id_2_label_3.png: the name does not match")

	uneven := files{"data/a.png": pngOf(1, 2), "data/b.png": pngOf(9, 5)}
	wantUserError(t, uneven, Request{}, "b.png: it is 1×5, but the images before it are 1×2")
	wantTable(t, uneven, Request{Shape: [2]int{1, 2}}, `2×2 [1 1 9 9] []`)

	wantUserError(t, files{"data/a.png": pngOf(1, 2)[:45]}, Request{}, "a.png: the file is")
	wantUserError(t, files{"data/a.png": "version https://git-lfs.github.com/spec/v1\n"}, Request{}, "a.png: it is a Git LFS pointer")
	wantUserError(t, files{"data": zipped(byName)[:100]}, Request{}, "cut off")
	wantUserError(t, files{"data/train/a/1.png": pngOf(1, 1), "data/test/a/1.png": pngOf(1, 1)}, Request{}, "not a class")
}
