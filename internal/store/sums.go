package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// exactBits is enough precision to add the squares of any float64 values without rounding. A
// big.Float uses only as much of it as its value needs.
const exactBits = 4400

// sums gathers numbers of any sign and size without rounding. So a mean and a deviation can be
// updated from one more number, and are the same to the last bit whatever the order in which
// trials finish, and on both databases.
type sums struct {
	n              int64
	total, squares big.Float
}

func exact() *big.Float { return new(big.Float).SetPrec(exactBits) }

func (s *sums) add(value float64) {
	x := big.NewFloat(value)
	s.n++
	s.total = *exact().Add(&s.total, x)
	s.squares = *exact().Add(&s.squares, exact().Mul(x, x))
}

// mean is nil without a number.
func (s *sums) mean() *float64 {
	if s.n == 0 {
		return nil
	}
	mean, _ := quotient(&s.total, s.n).Float64()
	return &mean
}

// deviation is the sample standard deviation, which takes two numbers.
func (s *sums) deviation() *float64 {
	if s.n < 2 {
		return nil
	}
	spread := exact().Mul(&s.squares, exact().SetInt64(s.n))
	spread.Sub(spread, exact().Mul(&s.total, &s.total))
	variance := quotient(spread, s.n*(s.n-1))
	// The variance may lie outside the range of float64, so its exponent is taken out of the root.
	half := variance.MantExp(nil) / 2
	scaled, _ := variance.SetMantExp(variance, -2*half).Float64()
	return new(min(math.Ldexp(math.Sqrt(scaled), half), math.MaxFloat64))
}

// quotient returns a/b, rounded to the precision of a float64.
func quotient(a *big.Float, b int64) *big.Float {
	return new(big.Float).SetPrec(53).Quo(a, new(big.Float).SetInt64(b))
}

// textPrefix starts the stored form of sums, and tells it from the one that scanFixedPoint reads.
const textPrefix = "\x00\x01"

// encode gives the stored form: textPrefix, and then n, total and squares as exact text.
func (s *sums) encode() []byte {
	return fmt.Appendf(nil, "%s%d %s %s", textPrefix, s.n, s.total.Text('p', 0), s.squares.Text('p', 0))
}

var errDamagedSums = errors.New("the sums of a study's scores are damaged")

func (s *sums) Scan(src any) error {
	data, _ := src.([]byte)
	text, isText := strings.CutPrefix(string(data), textPrefix)
	if !isText {
		return s.scanFixedPoint(data)
	}
	fields := strings.Fields(text)
	if len(fields) != 3 {
		return errDamagedSums
	}
	n, err := strconv.ParseInt(fields[0], 10, 64)
	total, totalOK := exact().SetString(fields[1])
	squares, squaresOK := exact().SetString(fields[2])
	if err != nil || !totalOK || !squaresOK {
		return errDamagedSums
	}
	*s = sums{n, *total, *squares}
	return nil
}

// scanFixedPoint reads the sums that schema version 1 stored, of scores from 0 to 1: n as a varint,
// the length of total as a byte, and then total and squares as big-endian integers in units of
// 2⁻¹²⁰ and 2⁻²⁴⁰.
func (s *sums) scanFixedPoint(data []byte) error {
	const fractionBits = 120
	n, size := binary.Uvarint(data)
	if size <= 0 || size == len(data) || int(data[size]) >= len(data)-size {
		return errDamagedSums
	}
	length, numbers := data[size], data[size+1:]
	s.n = int64(n)
	s.total.SetMantExp(exact().SetInt(new(big.Int).SetBytes(numbers[:length])), -fractionBits)
	s.squares.SetMantExp(exact().SetInt(new(big.Int).SetBytes(numbers[length:])), -2*fractionBits)
	return nil
}
