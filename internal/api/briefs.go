package api

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

// briefColumns come before the scores. The route speaks CSV, because decoding a large study as
// JSON would take longer than reading it from the database.
var briefColumns = []string{"position", "configuration", "seed", "state", "finished_at", "cpu_seconds"}

func (a api) briefs(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("study")
	if _, err := a.Store.Status(r.Context(), name); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	out := bufio.NewWriterSize(w, 64<<10)
	for _, column := range briefColumns {
		fmt.Fprintf(out, "%s,", column)
	}
	separator := ""
	for _, score := range study.Scores {
		fmt.Fprint(out, separator, score)
		separator = ","
	}
	fmt.Fprintln(out)
	err := a.Store.Briefs(r.Context(), name, func(b store.Brief) error {
		_, err := out.Write(appendBrief(out.AvailableBuffer(), b))
		return err
	})
	if err != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // so that the client cannot take a part for the whole
	}
	return nil
}

// appendBrief needs no quotes: a label is made of the names and choices of parameters, and numbers.
func appendBrief(line []byte, b store.Brief) []byte {
	line = append(strconv.AppendInt(line, b.Position, 10), ',')
	line = append(append(line, b.Label...), ',')
	line = append(strconv.AppendInt(line, b.Seed, 10), ',')
	line = append(append(line, b.State...), ',')
	if !b.FinishedAt.IsZero() {
		line = b.FinishedAt.AppendFormat(line, time.RFC3339Nano)
	}
	line = appendNumber(line, b.CPUSeconds)
	for _, score := range b.Scores {
		line = appendNumber(line, score)
	}
	return append(line, '\n')
}

func appendNumber(line []byte, x float64) []byte {
	if line = append(line, ','); math.IsNaN(x) {
		return line
	}
	return strconv.AppendFloat(line, x, 'g', -1, 64)
}

func (c *Client) Briefs(ctx context.Context, name string, yield func(store.Brief) error) error {
	response, err := c.do(ctx, http.MethodGet, studyPath(name)+"/scores", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	in := csv.NewReader(bufio.NewReaderSize(response.Body, 64<<10))
	in.ReuseRecord = true
	for _, err = in.Read(); err == nil; {
		var record []string
		var b store.Brief
		if record, err = in.Read(); err == io.EOF {
			return nil
		} else if err != nil {
			break
		}
		if b, err = parseBrief(record); err != nil {
			break
		}
		if err := yield(b); err != nil {
			return err
		}
	}
	return fmt.Errorf("reading the coordinator's answer: %w", err)
}

// parseBrief ignores the columns that a later version may have added.
func parseBrief(record []string) (b store.Brief, err error) {
	if len(record) < len(briefColumns)+len(b.Scores) {
		return b, errors.New("it has too few columns")
	}
	integer := func(text string) int64 {
		n, parseErr := strconv.ParseInt(text, 10, 64)
		err = cmp.Or(err, parseErr)
		return n
	}
	number := func(text string) float64 {
		if text == "" {
			return math.NaN()
		}
		x, parseErr := strconv.ParseFloat(text, 64)
		err = cmp.Or(err, parseErr)
		return x
	}
	if record[4] != "" {
		b.FinishedAt, err = time.Parse(time.RFC3339Nano, record[4])
	}
	b.Position, b.Label, b.Seed, b.State = integer(record[0]), record[1], integer(record[2]), store.State(record[3])
	b.CPUSeconds = number(record[5])
	for i := range b.Scores {
		b.Scores[i] = number(record[len(briefColumns)+i])
	}
	return b, err
}
