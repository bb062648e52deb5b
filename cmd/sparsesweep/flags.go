package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// addFormatFlag adds --format to a command that prints rows.
func addFormatFlag(cmd *cobra.Command) *table.Format {
	format := table.Table
	cmd.Flags().Var(&format, "format", "how to print rows: table, csv, json or parquet")
	return &format
}

// addDataDirFlag adds --data-dir, the folder of the named data sets.
func addDataDirFlag(cmd *cobra.Command) *string {
	dir := "sparsesweep"
	if cache, err := os.UserCacheDir(); err == nil {
		dir = filepath.Join(cache, "sparsesweep")
	}
	return cmd.Flags().String("data-dir", dir, "`folder` where named data sets are looked for, and downloaded to")
}

// addMaxDataFlag adds --max-data-size, in bytes.
func addMaxDataFlag(cmd *cobra.Command) *int64 {
	size := byteSize(trial.DefaultMaxDataSize)
	cmd.Flags().Var(&size, "max-data-size", "refuse a data set that takes more memory than this")
	return (*int64)(&size)
}

// addMaxMemoryFlag adds --max-trial-memory, in bytes.
func addMaxMemoryFlag(cmd *cobra.Command) *int64 {
	size := byteSize(trial.DefaultMaxTrialMemory)
	cmd.Flags().Var(&size, "max-trial-memory", "refuse a trial whose estimated memory is more than this")
	return (*int64)(&size)
}

// byteSize is a flag value such as 512MiB or 16G. Every unit is a power of 1024.
type byteSize int64

const byteUnits = "KMGT"

func (s *byteSize) Set(text string) error {
	number := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "B")
	scale := 1.0
	for i, unit := range byteUnits {
		if rest, ok := strings.CutSuffix(strings.TrimSuffix(number, "I"), string(unit)); ok {
			number, scale = rest, math.Pow(1024, float64(i+1))
			break
		}
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if size := n * scale; err != nil || !(size >= 1 && size < math.MaxInt64) {
		return errors.New("want a positive size such as 512MiB or 16GiB")
	}
	*s = byteSize(n * scale)
	return nil
}

func (s byteSize) String() string {
	n, unit := int64(s), "B"
	for _, next := range byteUnits {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, string(next)+"iB"
	}
	return strconv.FormatInt(n, 10) + unit
}

func (byteSize) Type() string { return "size" }
