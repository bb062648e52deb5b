package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// prepareFlags are the flags of a command that reads study files and their data.
type prepareFlags struct {
	dataDir            *string
	maxData, maxMemory *int64
}

func addPrepareFlags(cmd *cobra.Command) prepareFlags {
	return prepareFlags{addDataDirFlag(cmd), addMaxDataFlag(cmd), addMaxMemoryFlag(cmd)}
}

func (f prepareFlags) limits() trial.Limits {
	return trial.Limits{DataSize: *f.maxData, TrialMemory: *f.maxMemory}
}

func (f prepareFlags) options(cmd *cobra.Command) trial.PrepareOptions {
	download := reportingDataOptions(cmd.ErrOrStderr(), *f.dataDir, *f.maxData).Progress
	return trial.PrepareOptions{DataDir: *f.dataDir, Limits: f.limits(), Download: download}
}

// prepare reads study files and their data, and prints their warnings.
func (f prepareFlags) prepare(cmd *cobra.Command, files []trial.File) (*trial.Batch, error) {
	batch, err := trial.Prepare(cmd.Context(), files, f.options(cmd))
	if err != nil {
		return nil, err
	}
	warn(cmd, batch.Warnings...)
	return batch, nil
}

func warn(cmd *cobra.Command, warnings ...string) {
	for _, text := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", table.Harmless(text))
	}
}
