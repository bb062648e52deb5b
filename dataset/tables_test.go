package dataset

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
)

var clinic = map[string]string{
	"source.csv": "dose,color,age,label\n1,red,,x\n2,blue,,z\n,red,,x\n9,,5,z\n",
	"target.csv": "age,label,color,dose\n10,x,green,20\n20,z,red,\n60,x,red,40\n",
	"test.csv":   "color,dose,age,label,remark\npink,,1000,x,late\nblue,7000,,z,\n",
}

// loadPair also returns the notes.
func loadPair(t *testing.T, files map[string]string, source, target Spec) (pair *Pair, notes string, err error) {
	source.Dir = folderWith(t, files)
	target.Dir = source.Dir
	pair, err = LoadPair(t.Context(), source, target, Options{Note: func(note string) { notes += note + "\n" }})
	return pair, notes, err
}

func clinicDraw(t *testing.T) *Draw {
	pair, _, err := loadPair(t, clinic, Spec{Path: "source.csv"}, Spec{Path: "target.csv", TestPath: "test.csv"})
	return must(must(pair, err).Draw(0))
}

// sortedRows prints the rows of a matrix, whatever their order.
func sortedRows(x *mat.Dense) string {
	var rows []string
	for i := range x.RawMatrix().Rows {
		rows = append(rows, fmt.Sprint(x.RawRowView(i)))
	}
	slices.Sort(rows)
	return strings.Join(rows, "")
}

func TestWordsAndGapsAreFittedOnTrainingSamples(t *testing.T) {
	draw := clinicDraw(t)
	// The features are dose, blue, green, red and age.
	for impute, want := range map[Impute][2]string{
		ImputeMedian: {"[1 0 0 1 5][2 0 0 1 5][2 1 0 0 5][9 0 0 0 5]", "[30 0 0 0 1000][7000 1 0 0 20]"},
		ImputeMean:   {"[1 0 0 1 5][2 1 0 0 5][4 0 0 1 5][9 0 0 0 5]", "[30 0 0 0 1000][7000 1 0 0 30]"},
		ImputeZero:   {"[0 0 0 1 0][1 0 0 1 0][2 1 0 0 0][9 0 0 0 5]", "[0 0 0 0 1000][7000 1 0 0 0]"},
	} {
		task := must(draw.Prepare(with(func(p *Preprocessing) { p.Rescale, p.Impute = RescaleNone, impute })))
		saved := must(TransformFromArrays(task.Transform.Arrays()))
		if got := [2]string{sortedRows(task.Training.Source), sortedRows(task.TargetTest.Samples)}; got != want {
			t.Errorf("%s gives %q, want %q", impute, got, want)
		}
		if got := sortedRows(must(saved.Apply(Target, draw.TargetTest))); got != want[1] {
			t.Errorf("%s gives %s once saved", impute, got)
		}
	}
}

func TestDrawnTestSamplesNeverReachTheFit(t *testing.T) {
	const rows = 20
	fitted := func(isTest func(row int) bool) (*Draw, []Array) {
		text := "size,color,label\n"
		for i := range rows {
			if isTest(i) {
				text += fmt.Sprintf("%d,amber,%d\n", 1000*i, i%2)
			} else {
				text += fmt.Sprintf("%s,%s,%d\n", []string{"1.5", "", "4", "7"}[i%4], []string{"red", "blue", "red"}[i%3], i%2)
			}
		}
		files := map[string]string{"s.csv": "size,color,label\n1,red,0\n,blue,1\n", "t.csv": text}
		pair, _, err := loadPair(t, files, Spec{Path: "s.csv"}, Spec{Path: "t.csv", Counts: Counts{Test: 5}})
		draw := must(must(pair, err).Draw(3))
		steps := with(func(p *Preprocessing) { p.Standardize, p.ScaleOn = StandardizeZScore, ScaleOnBoth })
		return draw, must(draw.Prepare(steps)).Transform.Arrays()
	}
	draw, want := fitted(func(int) bool { return false })
	if _, got := fitted(func(row int) bool { return slices.Contains(draw.TargetTest.fileRows, row) }); !reflect.DeepEqual(got, want) {
		t.Errorf("other test samples give\n%v, in place of\n%v", got, want)
	}
}

func mixedSet(cells []float32, words categories) *Set {
	return must(setFromTable(&datafile.Table{Rows: len(cells) / 4, Cols: 4, Floats: cells, Categories: words}, [2]int{}))
}

func TestAnEmptyColumnIsFilledFromTheOtherDomain(t *testing.T) {
	train := [2]*Set{mixedSet([]float32{1, 2, gap, 0, 3, 4, gap, 0}, nil), mixedSet([]float32{gap, 9, gap, 0}, nil)}
	if got := fitFill(ImputeMedian, Target, train); !slices.Equal(got, []float64{2, 9, 0, 0}) {
		t.Error(got)
	}
}

func TestSetsWithWordsOrGaps(t *testing.T) {
	otherNaN := math.Float32frombits(0xffc00001)
	for want, set := range map[string]*Set{
		"SSWPSET\x02" + "\x01\x04\x00\x00\x01\x00" + "\x00" + "\x00\x02\x01b\x00\x00" + "\x07\x00\x08\x09":                         mixedSet([]float32{7, 1, 8, 9}, categories{nil, {"a", "b"}, nil, nil}),
		"SSWPSET\x02" + "\x01\x04\x00\x00\x04\x00" + "\x00" + "\x00\x00\x00\x00" + "\x00\x00\xc0\x7f" + strings.Repeat("\x00", 12): mixedSet([]float32{otherNaN, 0, 0, 0}, nil),
	} {
		data := set.Encode()
		if string(data) != want || set.Shape() != [2]int{} || !sameSamples(must(Decode(data)), set) {
			t.Errorf("got %q of shape %v, want %q and no image", data, set.Shape(), want)
		}
		for i := range data {
			for b := range 256 {
				checkDecode(t, slices.Concat(data[:i], []byte{byte(b)}, data[i+1:]))
			}
		}
	}
}

func TestDomainsWithTheSameGapsShareNoSample(t *testing.T) {
	pair, _, err := loadPair(t, clinic, Spec{Path: "source.csv"}, Spec{Path: "source.csv"})
	if sizes := must(pair, err).Sizes(); sizes != (Sizes{SourceTrain: 2, TargetTrain: 2}) {
		t.Errorf("%+v", sizes)
	}
}

func TestColumnsArePairedByName(t *testing.T) {
	files := map[string]string{
		"abc.csv":   "a,b,c,label\n1,2,3,x\n4,5,6,z\n",
		"cba.csv":   "label,C,B,A\nx,9,8,7\nz,3,2,1\n",
		"abd.csv":   "a,b,d,label\n7,8,9,x\n1,2,3,z\n",
		"bcd.csv":   "b,c,d,label\n7,8,9,x\n1,2,3,z\n",
		"ab.csv":    "a,b,label\n7,8,x\n1,2,z\n",
		"def.csv":   "d,e,f,label\n7,8,9,x\n1,2,3,z\n",
		"empty.csv": "a,b,c,label\n7,,9,x\n1,,3,z\n",
		"words.csv": "a,b,c,label\n7,low,9,x\n1,high,3,z\n",
		"sites.csv": "a,b,site,label\n7,8,A,x\n1,2,A,z\n3,4,B,x\n5,6,B,z\n0,9,C,x\n",
	}
	abc := Spec{Path: "abc.csv"}
	for _, c := range []struct {
		source, target       Spec
		first, note, refusal string // first is the target's first sample
	}{
		{source: abc, target: Spec{Path: "cba.csv"}, first: "[7 8 9]"},
		{source: abc, target: Spec{Path: "empty.csv"}, first: "[7 NaN 9]"},
		{source: Spec{Path: "abc.csv", Categorical: "b"}, target: Spec{Path: "cba.csv"}, first: "[7 1 9]", note: `only the target has "8" in column "B"`},
		{source: abc, target: Spec{Path: "def.csv"}, first: "[7 8 9]", note: "no column name in common"},
		{source: abc, target: Spec{Path: "abd.csv"}, first: "[7 8 9]", note: `the target lacks the source's "c", and the source lacks the target's "d"`},
		{source: abc, target: Spec{Path: "ab.csv"}, first: "[7 8]", note: `the target lacks the source's "c"`},
		{source: Spec{Path: "abc.csv", Features: "a,b,c"}, target: Spec{Path: "bcd.csv", Features: "d,b,c"}, first: "[9 7 8]", note: "by position"},
		{source: Spec{Path: "sites.csv", Where: "site=A&site=B"}, target: Spec{Path: "sites.csv", Where: "site=B&site=C"}, first: "[3 4]", note: "2 of the target's 3 rows are also the source's"},
		{source: abc, target: Spec{Path: "bcd.csv"}, refusal: `the target lacks the source's "a", and the source lacks the target's "d"`},
		{source: abc, target: Spec{Path: "words.csv"}, refusal: "set categorical on both"},
		{source: Spec{Path: "abc.csv", TestPath: "bcd.csv"}, target: Spec{Path: "cba.csv"}, refusal: `needed: "a"`},
	} {
		pair, notes, err := loadPair(t, files, c.source, c.target)
		if c.refusal != "" {
			wantRefusal(t, err, c.refusal)
		} else if got := fmt.Sprint(mat.Row(nil, 0, must(pair, err).target.Set)); got != c.first || !strings.Contains(notes, c.note) {
			t.Errorf("%s gives %s and the notes %q, want %s and %q", c.target.Path, got, notes, c.first, c.note)
		}
	}
	for _, path := range []string{"cba.csv", "def.csv"} {
		test := must(Load(t.Context(), Spec{Dir: folderWith(t, files), Path: "abc.csv", TestPath: path}, Options{})).FixedTest
		if got := mat.Row(nil, 0, test); !slices.Equal(got, []float64{7, 8, 9}) || test.Label(0) != "x" {
			t.Errorf("the test set %s starts with %v, labelled %q", path, got, test.Label(0))
		}
	}
}

func TestWordsAreMatchedWhateverTheirCase(t *testing.T) {
	files := map[string]string{"s.csv": "sex,label\nfemale,x\nmale,z\n", "t.csv": "sex,label\nMale,x\nfemale,z\n", "test.csv": "sex,label\nMALE,x\nmale.,z\n"}
	for caseSensitive, want := range map[bool]string{false: "[[female male]] [1 0] [[male]]", true: "[[Male female]] [0 1] [[MALE male.]]"} {
		pair, _, err := loadPair(t, files, Spec{Path: "s.csv"}, Spec{Path: "t.csv", TestPath: "test.csv", CaseSensitive: caseSensitive})
		target := must(pair, err).target
		if got := fmt.Sprint(target.Set.categories, target.Set.bytes, target.FixedTest.categories); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestScaleOn(t *testing.T) {
	set := func(values ...float64) Domain {
		return Domain{Set: must(NewSet(mat.NewDense(2, 1, values), cycle(2, 0, 2), [2]int{}))}
	}
	draw := must(must(NewPair(set(0, 2), set(6, 8))).Draw(0))
	for _, c := range []struct {
		on          ScaleOn
		standardize Standardize
		want        [2]float64 // what the target's 6 and 8 become
	}{
		{ScaleOnEach, StandardizeNone, [2]float64{0, 1}},
		{ScaleOnSource, StandardizeNone, [2]float64{3, 4}},
		{ScaleOnBoth, StandardizeNone, [2]float64{0.75, 1}},
		{ScaleOnEach, StandardizeZScore, [2]float64{-1, 1}},
		{ScaleOnSource, StandardizeZScore, [2]float64{5, 7}},
		{ScaleOnBoth, StandardizeZScore, [2]float64{2 / math.Sqrt(10), 4 / math.Sqrt(10)}},
	} {
		task := must(draw.Prepare(with(func(p *Preprocessing) { p.ScaleOn, p.Standardize = c.on, c.standardize })))
		if x := task.Training.Target; math.Abs(mat.Min(x)-c.want[0])+math.Abs(mat.Max(x)-c.want[1]) > 1e-12 {
			t.Errorf("%+v gives %s", c, sortedRows(x))
		}
	}
	_, _, err := randomPair(10, 3, 5).Dimensions(with(func(p *Preprocessing) { p.ScaleOn, p.Standardize = ScaleOnSource, StandardizeZScore }))
	wantRefusal(t, err, "set scale_on: each")
}

func TestUnequalClassSharesCallForOneScale(t *testing.T) {
	skewed := slices.Concat(cycle(40, 0, 2), cycle(160, 0, 1))
	pair := must(NewPair(Domain{Set: numbered(0, cycle(200, 0, 2))}, Domain{Set: numbered(1, skewed)}))
	steps := with(func(p *Preprocessing) { p.Standardize = StandardizeZScore })
	if got := fmt.Sprint(pair.Warnings(steps)); !strings.Contains(got, `class "0" is 50% of the source and 90% of the target`) || !strings.Contains(got, "scale_on: source") {
		t.Error(got)
	}
	if steps.ScaleOn = ScaleOnSource; len(pair.Warnings(steps)) > 0 {
		t.Error("after the advice:", pair.Warnings(steps))
	}
}

func TestTestSeed(t *testing.T) {
	for _, shared := range []bool{false, true} {
		for _, perClass := range []bool{false, true} {
			draw := func(labels []string, seed int64) *Draw {
				source := Domain{Set: numbered(500, cycle(90, 0, 3)), Counts: Counts{Train: 6, Test: 2, PerClass: true}}
				if shared {
					source.Set = numbered(0, labels)
				}
				target := Domain{Set: numbered(0, labels), Counts: Counts{Train: 5, Test: 4, PerClass: perClass, TestSeed: new(int64)}}
				return must(must(NewPair(source, target)).Draw(seed))
			}
			labels, changed := cycle(90, 0, 3), cycle(90, 0, 3)
			for _, row := range draw(labels, 0).TargetTest.fileRows {
				changed[row] = "1"
			}
			first := members(draw(labels, 0))
			for seed := range int64(20) {
				parts := members(draw(labels, seed+1))
				all := slices.Sorted(slices.Values(slices.Concat(parts[:]...)))
				if !slices.Equal(parts[3], first[3]) || slices.Equal(parts[2], first[2]) || len(slices.Compact(slices.Clone(all))) != len(all) {
					t.Fatalf("shared %v, per class %v: seed 0 draws %v, and another %v", shared, perClass, first, parts)
				}
				if got := members(draw(changed, seed+1)); !reflect.DeepEqual(got, parts) {
					t.Fatalf("shared %v, per class %v: other test labels give %v in place of %v", shared, perClass, got, parts)
				}
			}
		}
	}
}

func TestWriteNPZ(t *testing.T) {
	var out bytes.Buffer
	draw := clinicDraw(t)
	if err := draw.WriteNPZ(&out); err != nil {
		t.Fatal(err)
	}
	file := must(arrayfile.Open(bytes.NewReader(out.Bytes()), int64(out.Len()), 1<<20))
	array := func(name string) any {
		entry, _ := file.Entry(name)
		if entry.Kind == arrayfile.Text {
			return must(entry.Strings())
		}
		return must(entry.Float64s())
	}
	for name, want := range map[string]string{
		"classes":         "[x z]",
		"source_features": "[dose color_blue color_green color_red age]",
		"target_rows":     fmt.Sprint(draw.TargetTrain.fileRows),
		"test_x":          "[NaN 0 0 0 1000 7000 1 0 0 NaN]",
		"test_y":          "[0 1]",
		"test_rows":       "[0 1]",
	} {
		if got := fmt.Sprint(array(name)); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestTheSourceTellsTheRolesOfTheTargetsColumns(t *testing.T) {
	const source = "dose,age,color,state\n1.5,3.5,red,ill\n2.5,4.5,blue,well\n"
	for _, c := range []struct{ target, labels, want string }{
		{"dose,age,color,state\n1.5,3.5,,ill\n2.5,5.5,,well\n", "", "[dose age color] [ill well]"},
		{"dose,age,color,state\n1.5,3.5,,ill\n2.5,5.5,,well\n", NoLabels, "[dose age color] []"},
		{"state,dose,age,color\nill,1.5,,red\nwell,2.5,,blue\n", "", "[dose age color] [ill well]"},
		{"dose,age,color,state\n1.5,3.5,red,\n2.5,5.5,blue,\n", "", "[dose age color] []"},
		{"dose,color\n1.5,red\n2.5,blue\n", "", "[dose color] []"},
		{"size,dose,age,color\n0.5,1.5,3.5,red\n0.7,2.5,5.5,blue\n", "", "[size dose age color] []"},
	} {
		files := map[string]string{"s.csv": source, "t.csv": c.target}
		pair, _, err := loadPair(t, files, Spec{Path: "s.csv", Labels: "state"}, Spec{Path: "t.csv", Labels: c.labels})
		if err != nil {
			t.Errorf("%q: %v", c.target, err)
		} else if got := fmt.Sprint(pair.target.Set.names, pair.target.Set.Classes()); got != c.want {
			t.Errorf("%q gives %s, want %s", c.target, got, c.want)
		}
	}
	files := map[string]string{"s.csv": source, "t.csv": "dose,state,class\n1.5,ill,1\n2.5,well,2\n"}
	_, notes, err := loadPair(t, files, Spec{Path: "s.csv", Labels: "state"}, Spec{Path: "t.csv", Features: "dose"})
	if err != nil || !strings.Contains(notes, `as in the source, not column "class"`) {
		t.Errorf("got %v and the notes %q", err, notes)
	}
}
