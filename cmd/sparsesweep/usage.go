package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// explainUsage puts the complaints of cobra and pflag about a command line in a user's words.
func explainUsage(root *cobra.Command) {
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return explainValue(err) })
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		eachCommand(cmd, explainArguments)
		eachCommand(cmd, refuseUnknownSubcommand)
		if cmd.Name() == "help" {
			cmd.Args = knownTopic
		}
	}
}

// wantedValues describes the values of pflag's types, whose errors are those of Go's parsers.
var wantedValues = map[string]string{
	"bool":     "true or false",
	"int":      "a whole number",
	"int64":    "a whole number",
	"duration": "a time with a unit, such as 30s, 5m or 2h",
}

func explainValue(err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok || wantedValues[invalid.GetFlag().Value.Type()] == "" {
		return err
	}
	flag := invalid.GetFlag()
	return fmt.Errorf("--%s is %q; it should be %s", flag.Name, invalid.GetValue(), wantedValues[flag.Value.Type()])
}

// explainArguments makes a wrong number of arguments show the right ones.
func explainArguments(cmd *cobra.Command) {
	check := cmd.Args
	if check == nil || cmd.HasSubCommands() {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil {
			return nil
		}
		return fmt.Errorf("%s was given %s; use it as: %s", cmd.Name(), counted(len(args), "argument"), strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	}
}

// refuseUnknownSubcommand makes a mere group of commands fail on a word it does not know, where
// cobra would print its help and succeed.
func refuseUnknownSubcommand(cmd *cobra.Command) {
	if cmd.HasSubCommands() && !cmd.Runnable() {
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
}

// knownTopic does the same for help.
func knownTopic(help *cobra.Command, words []string) error {
	cmd, rest, err := help.Root().Find(words)
	if err == nil && cmd.HasSubCommands() {
		err = cobra.NoArgs(cmd, rest)
	}
	return err
}

// checkFolders refuses an empty folder name, as an unset shell variable gives, which would
// otherwise mean the working directory to some commands and nothing to others.
func checkFolders(flags *pflag.FlagSet) error {
	db, _ := flags.GetString("db") // with which most commands have no use for --dir
	for _, name := range []string{"dir", "data-dir"} {
		if flag := flags.Lookup(name); flag != nil && flag.Value.String() == "" && (name != "dir" || db == "") {
			return usererr.Errorf("--%s is empty; name a folder, or leave the flag out for %s", name, flag.DefValue)
		}
	}
	return nil
}

// checkFormat keeps a binary format off the terminal, before any work is done.
func checkFormat(cmd *cobra.Command) error {
	format := cmd.Flags().Lookup("format")
	out, isFile := cmd.OutOrStdout().(*os.File)
	if format != nil && format.Value.String() == string(table.Parquet) && isFile && term.IsTerminal(int(out.Fd())) {
		return usererr.Errorf("--format parquet is binary; send it to a file, as with > rows.parquet")
	}
	return nil
}
