package datafile

import "strings"

// arffTokens cuts ARFF text into values and braces. Commas and blanks both separate them, and a token that
// starts with % is a comment.
type arffTokens struct {
	rest     string
	closer   string // the brace that ended the last list, or ""
	unclosed bool   // a quote is
}

var arffEscapes = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\%`, "%", `\n`, "\n", `\r`, "\r", `\t`, "\t")

// next returns an empty token that is not quoted at the end of the text.
func (t *arffTokens) next() (token string, quoted bool) {
	text := strings.TrimLeft(t.rest, ", \t\n")
	for strings.HasPrefix(text, "%") {
		_, text, _ = strings.Cut(text, "\n")
		text = strings.TrimLeft(text, ", \t\n")
	}
	end := strings.IndexAny(text, ", \t\n{}")
	switch {
	case text != "" && (text[0] == '\'' || text[0] == '"'):
		return t.quoted(text), true
	case end < 0:
		end = len(text)
	case end == 0: // a brace
		end = 1
	}
	token, t.rest = text[:end], text[end:]
	return token, false
}

// quoted returns the value with which text starts, in single or double quotes.
func (t *arffTokens) quoted(text string) string {
	end := 1
	for ; end < len(text) && text[end] != text[0]; end++ {
		end += count(text[end] == '\\')
	}
	if end >= len(text) {
		t.rest, t.unclosed = "", true
		return ""
	}
	value := text[1:end]
	if strings.Contains(value, `\`) {
		value = arffEscapes.Replace(value)
	}
	t.rest = text[end+1:]
	return strings.TrimSpace(value)
}

// list appends the values up to a brace or the end. A bare ? is missing, and gives "".
func (t *arffTokens) list(values []string) []string {
	for {
		token, quoted := t.next()
		switch {
		case quoted:
		case token == "" || token == "{" || token == "}":
			t.closer = token
			return values
		case token == "?":
			token = ""
		}
		values = append(values, token)
	}
}
