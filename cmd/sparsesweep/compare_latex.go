package main

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
)

// latexText also guards [ and *, which the \\ that ends the row before would take for its own.
var latexText = strings.NewReplacer(append(latexSymbols(),
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-{}", `"`, `\texttt{\char34}`, "`", `\textasciigrave{}`,
)...)

// latexSymbols pairs the Greek letters and the signs that pdfLaTeX cannot read with their commands.
func latexSymbols() (pairs []string) {
	const symbols = `α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa
		λ\lambda μ\mu µ\mu ν\nu ξ\xi οo π\pi ρ\rho ς\varsigma σ\sigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega
		Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega ℓ\ell
		→\rightarrow ←\leftarrow ↔\leftrightarrow ⇒\Rightarrow ⟶\longrightarrow ↦\mapsto
		±\pm ×\times −- ≤\leq ≥\geq ≠\neq ≈\approx ∞\infty ₀_0 ₁_1 ₂_2`
	for field := range strings.FieldsSeq(symbols) {
		symbol, size := utf8.DecodeRuneInString(field)
		pairs = append(pairs, string(symbol), "$"+field[size:]+"$")
	}
	return pairs
}

var (
	latexFigures = strings.NewReplacer("±", `\pm`, " [", `\ [`, " (", `\ (`)
	powerOfTen   = regexp.MustCompile(`e(-?\d+)`)
)

// latex writes a tabular that needs no package, after its notes as comments.
func (e exhibit) latex(out *bufio.Writer) {
	lines, right := e.align(func(c cell) string {
		if c.numeric {
			return "$" + powerOfTen.ReplaceAllString(latexFigures.Replace(c.text), `\times10^{$1}`) + "$"
		}
		return cmp.Or(latexText.Replace(c.text), "--")
	}, 0)
	for _, note := range e.notes {
		fmt.Fprintln(out, "%", strings.ReplaceAll(table.Harmless(note), "±", "+/-"))
	}
	alignment := []byte(strings.Repeat("l", len(right)))
	for i := range right {
		if right[i] {
			alignment[i] = 'r'
		}
	}
	fmt.Fprintf(out, "\\begin{tabular}{%s}\n\\hline\n", alignment)
	for i, line := range lines {
		if fmt.Fprintln(out, strings.Join(line, " & "), `\\`); i == 0 {
			fmt.Fprintln(out, `\hline`)
		}
	}
	fmt.Fprint(out, "\\hline\n\\end{tabular}\n")
}
