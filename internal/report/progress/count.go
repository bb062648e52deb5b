package progress

import "github.com/dustin/go-humanize/english"

// Count writes a number of things: "9,375 trials".
func Count(n int, noun string) string { return english.Plural(n, noun, noun+"s") }
