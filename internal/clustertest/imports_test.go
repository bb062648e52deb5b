package clustertest

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

// TestImports keeps the layers apart: see docs/architecture.md.
func TestImports(t *testing.T) {
	const module = "github.com/sparsesweep/sparsesweep/"
	sql, nats := []string{module + "internal/store", "github.com/jackc/", "modernc.org/"}, []string{"github.com/nats-io/"}
	for pkg, forbidden := range map[string][]string{
		"solver":          slices.Concat(sql, nats, []string{module + "dataset", module + "internal/study", "net/http"}),
		"dataset":         slices.Concat(sql, nats, []string{module + "solver", module + "internal/study"}),
		"internal/kernel": {module},
		"internal/search": slices.Concat(sql, nats),
		"internal/trial":  slices.Concat(sql, nats),
		"internal/store":  nats,
		"internal/api":    {module + "coordinator"},
		"worker":          append(sql, module+"coordinator"),
		"coordinator":     {module + "worker"},
		"cmd/sparsesweep": {module + "internal/testenv"},
	} {
		cmd := exec.Command("go", "list", "-f", `{{join .Deps " "}}`, "./"+pkg)
		cmd.Dir, cmd.Env = testenv.Root(), append(cmd.Environ(), "CGO_ENABLED=0")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("listing %s: %v", pkg, err)
		}
		for dependency := range strings.FieldsSeq(string(out)) {
			if slices.ContainsFunc(forbidden, func(prefix string) bool { return strings.HasPrefix(dependency, prefix) }) {
				t.Errorf("%s depends on %s", pkg, dependency)
			}
		}
	}
}
