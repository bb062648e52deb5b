package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	maxDescriptionSize = 1 << 16
	maxSeed            = 1<<53 - 1 // what every reader of JSON holds exactly
	maxPriority        = math.MaxInt32
	maxEta             = 100
)

// keyError blames a key of the study, so that a [Document] can name the key's line.
type keyError struct {
	key   string // such as "data.source.train"
	err   error
	quiet bool // err names the key itself
}

func (e keyError) Error() string {
	if e.quiet || e.key == "" || e.key == "parameters" || e.key == "data" {
		return e.err.Error()
	}
	return strings.TrimPrefix(e.key, "parameters.") + ": " + e.err.Error()
}

func (e keyError) Unwrap() error { return e.err }

// Blame returns err as a refusal caused by a key, such as "data.source.train" or "parameters.mu".
// It returns nil for nil.
func Blame(key string, err error) error {
	if err == nil {
		return nil
	}
	return usererr.Mark(keyError{key: key, err: err})
}

// BlameQuietly is Blame for an error that needs no key before it.
func BlameQuietly(key string, err error) error {
	return usererr.Mark(keyError{key: key, err: err, quiet: true})
}

// Blamef is Blame with a formatted error.
func Blamef(key, format string, args ...any) error { return Blame(key, fmt.Errorf(format, args...)) }

// Validate checks all that can be checked without the data sets. Its errors are refusals.
func (s *Study) Validate() error { return cmp.Or(s.validateSettings(), s.Data.validate()) }

func (s *Study) validateSettings() error {
	err := cmp.Or(
		Blame("name", ValidateName(s.Name)),
		Blame("description", validateDescription(s.Description)),
		Blame("method", oneOf("method", s.Method, methods)),
		Blame("metric.name", validateMetric(s.Metric.Name)),
		Blame("metric.goal", oneOf("goal", s.Metric.Goal, goals)),
		Blame("seeds", validateSeeds(s.Seeds)),
		Blame("priority", within(int64(s.Priority), -maxPriority, maxPriority)),
		Blame("search_seed", ValidateSeed(s.SearchSeed)),
		Blame("run_cap", within(int64(s.RunCap), 0, MaxTrials)),
		s.validateEarlyTerminate(),
		s.Parameters.validate(),
	)
	if err != nil {
		return err
	}
	if s.TrialTimeout < 0 {
		return Blamef("trial_timeout", "must not be negative")
	}
	return s.validateSize()
}

// ValidateName checks a study's name.
func ValidateName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a study's name must not be empty")
	case len(name) > MaxNameSize:
		return fmt.Errorf("a study's name may have %d bytes, and this has %d", MaxNameSize, len(name))
	case name == "." || name == ".." || name == "/":
		return fmt.Errorf("%q cannot stand in a URL, so it cannot be a study's name", name)
	case !utf8.ValidString(name) || strings.ContainsRune(name, utf8.RuneError):
		return fmt.Errorf("%+q is not valid UTF-8", name)
	case strings.ContainsFunc(name, isControl):
		return fmt.Errorf("%q contains a control character; use printable characters only", name)
	}
	return nil
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

func validateDescription(text string) error {
	if len(text) > maxDescriptionSize {
		return fmt.Errorf("may have %d bytes, and this has %d", maxDescriptionSize, len(text))
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return errors.New("must be UTF-8 text without NUL characters")
	}
	return nil
}

func validateMetric(name Score) error {
	if slices.Contains(Scores, name) && !slices.Contains(metrics, name) {
		return fmt.Errorf("%s cannot rank a study: choosing by test samples inflates the test result; use %s", name, ValidationAccuracy)
	}
	return oneOf("metric", name, metrics)
}

// ValidateSeed checks a seed.
func ValidateSeed(seed int64) error { return within(seed, 0, maxSeed) }

func validateSeeds(seeds []int64) error {
	if len(seeds) == 0 {
		return errors.New("the list is empty; give at least one seed, or leave the key out")
	}
	seen := make(map[int64]bool, len(seeds))
	for _, seed := range seeds {
		if err := ValidateSeed(seed); err != nil {
			return err
		}
		if seen[seed] {
			return fmt.Errorf("%d is listed twice", seed)
		}
		seen[seed] = true
	}
	return nil
}

func (s *Study) validateEarlyTerminate() error {
	e := s.EarlyTerminate
	if e == nil {
		return nil
	}
	if s.Metric.Name != ValidationAccuracy && s.Metric.Name != LabelFreeScore {
		return Blamef("early_terminate", "%s is not scored between steps; rank by %s or %s", s.Metric.Name, ValidationAccuracy, LabelFreeScore)
	}
	return cmp.Or(
		Blame("early_terminate.type", oneOf("type", e.Type, []string{Hyperband})),
		Blame("early_terminate.min_iter", within(int64(e.MinIter), 1, maxSteps)),
		Blame("early_terminate.eta", within(int64(e.Eta), 2, maxEta)),
	)
}

func (s *Study) validateSize() error {
	if s.Method == Grid {
		for _, p := range parameters {
			if s.Parameters[p.Name].Continuous() {
				return Blamef("parameters."+p.Name, "a grid cannot cover a continuous range; list the values, "+
					"step through it with distribution: q_uniform and q, or use method: random, sobol or bayes")
			}
		}
	}
	switch count := s.Count(); {
	case s.Method != Grid && s.RunCap == 0:
		return Blamef("method", "%s needs run_cap, the number of trials to run", s.Method)
	case count == 0:
		return Blamef("run_cap", "%d trials are too few for one configuration, which runs with each of %d seeds", s.RunCap, len(s.Seeds))
	case count > MaxTrials:
		size := strconv.Itoa(count)
		if count == math.MaxInt {
			size = "over 9e18"
		}
		return Blamef("parameters", "the study has %s trials, and the limit is 1,000,000; "+
			"list fewer values, or sample them with method: random and run_cap", size)
	}
	return nil
}

func oneOf[T ~string](what string, value T, valid []T) error {
	if slices.Contains(valid, value) {
		return nil
	}
	return unknown(what, string(value), valid)
}

func within(n, least, most int64) error {
	if n < least || n > most {
		return fmt.Errorf("must be from %d to %d, not %d", least, most, n)
	}
	return nil
}
