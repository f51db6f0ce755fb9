package redact

import "strings"

const (
	pemRule  = "-----"
	pemBegin = pemRule + "BEGIN "
	pemEnd   = pemRule + "END "
	// maxContext bounds the text before a credential that shows it to be one.
	maxContext = 512
)

// shapes recognise credentials that belay was never told of.
func shapes() []rule {
	rules := []rule{
		{pemBegin, findPrivateKey}, {"://", findURLPassword}, {"eyJ", findJWT},
		{"=", findAssigned}, {":", findAssigned},
		{"Bearer ", findAuthorization}, {"bearer ", findAuthorization}, {"Basic ", findAuthorization},
	}
	for _, issued := range []struct {
		prefixes string
		least    int // characters after the prefix
	}{
		{"AKIA ASIA", 16},
		{"glpat- sk- sk_live_ rk_live_ whsec_ xoxb- xoxp- xoxa- xoxs- xapp- GOCSPX- hvs.", 20},
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ pypi-AgE hf_ AIza ya29. dop_v1_ shpat_ AGE-SECRET-KEY-1", 30},
	} {
		for prefix := range strings.FieldsSeq(issued.prefixes) {
			rules = append(rules, rule{prefix, func(s string, at, after int) span {
				if !startsWord(s, at) {
					return span{}
				}
				end := skip(s, after, isWord)
				if end-after < issued.least || !looksRandom(s[after:end]) && (issued.least > 16 || end-after != 16) {
					return span{}
				}
				return credentialSpan(s, at, end)
			}})
		}
	}
	return rules
}

// credentialSpan is a span that counts as a credential unless it calls itself a sample.
func credentialSpan(s string, start, end int) span {
	if isSample(s[start:end]) {
		return span{start, end, possible}
	}
	return span{start, end, likely}
}

// findPrivateKey masks the body of a PEM key, also one that is cut short or quoted in JSON.
func findPrivateKey(s string, _, after int) span {
	label, _, closed := strings.Cut(s[after:min(len(s), after+64)], pemRule)
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return span{}
	}
	start := after + len(label) + len(pemRule)
	body, _, _ := strings.Cut(s[start:min(len(s), start+maxSecret)], pemRule)
	end := 0
	for i := 0; i < len(body); i++ {
		from := i
		if i = skip(body, i, isBase64); i-from >= 40 {
			end = i
		}
	}
	if end == 0 {
		return span{}
	}
	if strings.HasPrefix(s[start+len(body):], pemEnd) {
		end = len(strings.TrimRight(body, "\r\n"))
	}
	return span{start + len(body) - len(strings.TrimLeft(body, "\r\n")), start + end, likely}
}

func findURLPassword(s string, at, after int) span {
	start, end := urlLogin(s, at, after)
	if start == end || strings.ContainsAny(s[start:start+1], "$<{*[") {
		return span{}
	}
	if !looksRandom(s[start:end]) {
		return span{start, end, possible}
	}
	return credentialSpan(s, start, end)
}

func findJWT(s string, at, after int) span {
	if !startsWord(s, at) {
		return span{}
	}
	header := skip(s, after, isWord)
	if !strings.HasPrefix(s[header:], ".eyJ") {
		return span{}
	}
	claims := skip(s, header+1, isWord)
	if !strings.HasPrefix(s[claims:], ".") {
		return span{}
	}
	return span{at, skip(s, claims+1, isWord), possible} // tests are full of harmless ones
}

func findAuthorization(s string, at, after int) span {
	end := skip(s, skip(s, after, isValue), isPadding)
	if end-after >= 16 && looksRandom(s[after:end]) {
		return credentialSpan(s, after, end)
	}
	if header := strings.ToLower(s[max(0, at-24):at]); end-after >= 8 && strings.Contains(header, "authorization") {
		return span{after, end, possible}
	}
	return span{}
}

// findAssigned masks the value in NAME=value, "name": "value" and the like.
func findAssigned(s string, at, after int) span {
	start := skip(s[:min(len(s), after+8)], after, isSpacing)
	end := skip(s, start, isValue)
	value := s[start:end]
	if len(value) < 8 || value[0] == '/' || end < len(s) && s[end] == '(' || !strings.ContainsAny(value, digits) {
		return span{}
	}
	name := strings.TrimRight(s[max(0, at-maxContext/4):at], " \t\"':\\")
	from := len(name)
	for from > 0 && isWord(name[from-1]) {
		from--
	}
	if name = name[from:]; !surelySecretName(name) {
		return span{}
	}
	end = skip(s, end, isPadding)
	if len(value) >= 16 && looksRandom(value) {
		if isCursorName(name) {
			return span{start, end, possible}
		}
		return credentialSpan(s, start, end)
	}
	// In source code a short bare value is a variable, and a repair needs to see it.
	if quoted := s[start-1] == '"' || s[start-1] == '\''; !quoted && (start != after || s[at] != '=') {
		return span{}
	}
	return span{start, end, possible}
}
