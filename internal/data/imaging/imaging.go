// Package imaging deskews, crops and resizes grey images, which are stored line by line.
//
// Pixel x of a line covers the interval from x to x+1, so its centre is at x+½.
package imaging

import "math"

// MaxSize is the greatest height and width that preprocessing resizes an image to.
const MaxSize = 1024

// Steps says what to do with each image.
type Steps struct {
	From, To     [2]int // height and width
	Deskew, Crop bool
	Background   float64 // the value of a pixel without ink
}

// A Processor applies Steps to one image after another, reusing its buffers.
type Processor struct {
	Steps
	ink     []float64 // the image less its background
	shifts  []float64 // for each line, how far the shear has moved it to the right
	middle  float64   // the x of the centre of mass, which the shear keeps in place
	lines   []float64 // the image once its lines have their new width
	profile []float64
	across  filter
	down    filter
}

// New returns a Processor for the given steps.
func New(s Steps) *Processor {
	height, width := s.From[0], s.From[1]
	p := &Processor{
		Steps:  s,
		ink:    make([]float64, height*width),
		shifts: make([]float64, height),
		lines:  make([]float64, height*s.To[1]),
	}
	p.across.set(width, s.To[1], 0, float64(width), false)
	p.down.set(height, s.To[0], 0, float64(height), false)
	return p
}

// Apply writes the processed src to dst.
//
// A shear only shifts each line, so it joins the resampling of that line. The image is thus
// interpolated once, whatever the steps, and a crop keeps ink that the shear moves out of the frame.
func (p *Processor) Apply(dst, src []float64) {
	height, width := p.From[0], p.From[1]
	for i, v := range src {
		p.ink[i] = v - p.Background
	}
	if p.Deskew {
		p.findShear()
	}
	left, span := 0.0, float64(width)
	if p.Crop {
		var top float64
		left, top, span = p.inkSquare()
		p.down.set(height, p.To[0], top, span, true)
		p.across.set(width, p.To[1], left, span, true)
	}
	for y := range height {
		if p.Deskew {
			p.across.set(width, p.To[1], left+p.shifts[y], span, true)
		}
		p.across.applyToLine(p.lines[y*p.To[1]:(y+1)*p.To[1]], p.ink[y*width:(y+1)*width])
	}
	p.down.applyToLines(dst, p.lines, p.Background)
}

// maxSlant bounds the shear, in pixels across for each pixel down. Without a bound, a nearly
// level stroke would be smeared over the whole image.
const maxSlant = 1

// findShear sets shifts to the shear about the centre of mass that leaves x and y uncorrelated.
func (p *Processor) findShear() {
	width := p.From[1]
	var mass, sumX, sumY, sumXY, sumYY float64
	for line := range p.shifts {
		var m, mx float64
		for x, v := range p.ink[line*width : (line+1)*width] {
			m += math.Abs(v)
			mx += math.Abs(v) * float64(x)
		}
		y := float64(line)
		mass, sumX, sumY, sumXY, sumYY = mass+m, sumX+mx, sumY+m*y, sumXY+mx*y, sumYY+m*y*y
	}
	clear(p.shifts)
	p.middle = sumX/mass + 0.5
	meanY := sumY / mass
	variance := sumYY/mass - meanY*meanY
	if !(variance > 1e-6) { // blank, or a single line
		return
	}
	slant := max(-maxSlant, min(maxSlant, (sumXY-sumX*meanY)/mass/variance))
	for y := range p.shifts {
		p.shifts[y] = slant * (float64(y) - meanY)
	}
}

// inkLevel is the share of an image's strongest ink at which its outline is drawn.
const inkLevel = 0.3

// inkSquare returns the smallest square around the outline of the sheared ink, centred on it.
// After a shear it is centred on the upright axis instead, as far as the outline stays inside, which
// aligns digits better. For a blank image it returns the square around the frame.
func (p *Processor) inkSquare() (left, top, side float64) {
	height, width := p.From[0], p.From[1]
	p.profile = p.profile[:0]
	strongest := 0.0
	for y := range height {
		peak := 0.0
		for _, v := range p.ink[y*width : (y+1)*width] {
			if a := math.Abs(v); a > peak {
				peak = a
			}
		}
		p.profile = append(p.profile, peak)
		strongest = max(strongest, peak)
	}
	level := inkLevel * strongest
	left, right := 0.0, float64(width)
	top, bottom, found := extent(p.profile, level)
	if found {
		left, right = math.Inf(1), math.Inf(-1)
		for y, shift := range p.shifts {
			if from, to, ok := extent(p.ink[y*width:(y+1)*width], level); ok {
				left, right = min(left, from-shift), max(right, to-shift)
			}
		}
	}
	side = max(right-left, bottom-top)
	if p.Deskew && found {
		return max(right-side, min(left, p.middle-side/2)), (top + bottom - side) / 2, side
	}
	return (left + right - side) / 2, (top + bottom - side) / 2, side
}

// extent returns where the magnitude of a line, interpolated linearly and 0 beyond its ends, first
// rises above level and last falls to it. If it never does, it returns the whole line.
func extent(line []float64, level float64) (from, to float64, found bool) {
	at := func(i int) float64 {
		if i < 0 || i >= len(line) {
			return 0
		}
		return math.Abs(line[i])
	}
	first, last := 0, len(line)-1
	for first <= last && !(at(first) > level) {
		first++
	}
	if first > last {
		return 0, float64(len(line)), false
	}
	for !(at(last) > level) {
		last--
	}
	from = float64(first) + 0.5 - (at(first)-level)/(at(first)-at(first-1))
	to = float64(last) + 0.5 + (at(last)-level)/(at(last)-at(last+1))
	return from, to, true
}
