package main

import (
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

type logFlags struct{ level, format string }

func addLogFlags(cmd *cobra.Command, level string) *logFlags {
	f := &logFlags{}
	cmd.Flags().StringVar(&f.level, "log-level", level, "the least `level` to log: debug, info, warn or error")
	cmd.Flags().StringVar(&f.format, "log-format", "text", "the `format` of log lines: text or json")
	return f
}

func (f *logFlags) logger(out io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.level)) != nil {
		return nil, usererr.Errorf("--log-level is %q; it should be debug, info, warn or error", f.level)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.format {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, usererr.Errorf("--log-format is %q; it should be text or json", f.format)
}
