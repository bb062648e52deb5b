package studyfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/parse"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// The names that W&B has for a list and for a single value.
const (
	categorical param.Distribution = "categorical"
	constant    param.Distribution = "constant"
)

var fileDistributions = append(slices.Clone(param.Distributions), categorical, constant)

func readDimension(n node, p *param.Parameter) (d param.Dimension, err error) {
	if !n.isMapping() {
		d.Values, err = readValues(n, p)
		return d, err
	}
	var given []string
	err = n.each(dimensionKeys, func(name string, n node) (err error) {
		n.key = "parameters." + p.Name
		switch name {
		case "distribution":
			return scalar(n, &d.Distribution, parseDistribution)
		case "min":
			err = scalar(n, &d.Min, parse.Number)
		case "max":
			err = scalar(n, &d.Max, parse.Number)
		case "q":
			err = scalar(n, &d.Q, parse.Number)
		default:
			if name == "value" && n.isList() {
				return n.failf("value takes one value; write values for a list")
			}
			d.Values, err = readValues(n, p)
		}
		given = append(given, name)
		return err
	})
	if err != nil || usererr.Overlaps(n.key, n.found.unread) {
		return d, err
	}
	slices.Sort(given)
	return d, n.fail(chooseDistribution(&d, p, strings.Join(given, " ")))
}

func readValues(n node, p *param.Parameter) ([]param.Value, error) {
	if !p.IntegerAt(p.Min) {
		if err := n.checkCommas(); err != nil {
			return nil, err
		}
	}
	return readDistinct(n, p.Parse), nil
}

// chooseDistribution checks which keys were given besides distribution, in alphabetical order, and chooses
// a distribution where there is none. It goes by the parameter, as 1 and 1.0 are one value.
func chooseDistribution(d *param.Dimension, p *param.Parameter, given string) error {
	listed := d.Distribution == categorical || d.Distribution == constant
	switch given {
	case "value", "values":
		if d.Distribution != "" && !listed {
			return fmt.Errorf("distribution %s takes min and max, not %s", d.Distribution, given)
		}
		d.Distribution = ""
		return nil
	case "max min q":
		d.Distribution = cmp.Or(d.Distribution, param.QUniform)
	case "max min":
		if d.Distribution == param.QUniform {
			d.Q = 1
		}
		if p.IntegerAt(d.Max) && d.Min == math.Trunc(d.Min) || p.IntegerAt(d.Min) {
			d.Distribution = cmp.Or(d.Distribution, param.IntUniform)
		}
		d.Distribution = cmp.Or(d.Distribution, param.Uniform)
	default:
		return errors.New("give one of: value; values; or both min and max")
	}
	if listed {
		return fmt.Errorf("distribution %s takes values, not min and max", d.Distribution)
	}
	return nil
}
