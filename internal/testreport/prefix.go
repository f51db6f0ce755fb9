package testreport

import "strings"

// source is the part of a workspace whose output has a prefix of its own.
type source struct {
	prefix string // what starts each of its lines, less the space after it
	dir    string
	task   string
}

// announcedSource reads the line with which a program that runs tasks side by side starts one of them.
// Only a prefix that was announced is cut, since a test's own output can look like one.
func announcedSource(line string) (source, bool) {
	// Task: "task: [name] command", and then "[name] ".
	if rest, ok := strings.CutPrefix(line, "task: ["); ok {
		name, _, ok := strings.Cut(rest, "] ")
		return source{prefix: "[" + name + "]", task: name}, ok
	}
	first, rest, _ := strings.Cut(line, " ")
	if name, ok := strings.CutSuffix(first, ":"); ok {
		// Turborepo: "package:task: cache miss, executing HASH". Yarn: "[package]: Process started".
		turbo := strings.HasPrefix(rest, "cache ") && strings.Contains(name, ":")
		yarn := strings.HasPrefix(rest, "Process started") && strings.HasPrefix(name, "[")
		return source{prefix: first, task: strings.Trim(name, "[]")}, turbo || yarn
	}
	// pnpm: "dir script$ command", and then "dir script: ".
	word, _, more := strings.Cut(rest, " ")
	if script, ok := strings.CutSuffix(word, "$"); ok && more && first != "" && script != "" {
		return source{prefix: first + " " + script + ":", dir: first}, true
	}
	return source{}, false
}

// cutPrefix gives the stream that a line belongs to, and the line without its prefix, which has one or two words.
func (p *Parser) cutPrefix(raw string) (stream int, rest string) {
	if len(p.prefixes) > 0 {
		first, afterFirst, _ := strings.Cut(raw, " ")
		if stream := p.prefixes[first]; stream > 0 {
			return stream, afterFirst
		}
		if second, afterSecond, ok := strings.Cut(afterFirst, " "); ok {
			if stream := p.prefixes[raw[:len(first)+1+len(second)]]; stream > 0 {
				return stream, afterSecond
			}
		}
	}
	if s, ok := announcedSource(raw); ok && p.prefixes[s.prefix] == 0 && len(p.prefixes) < maxPrefixes {
		p.prefixes[keep(s.prefix)] = len(p.streams)
		p.addStream(keep(s.dir), keep(s.task))
	}
	return 0, raw
}
