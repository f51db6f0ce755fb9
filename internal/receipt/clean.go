package receipt

import (
	"encoding/json"
	"reflect"
	"strings"

	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/redact"
	"belay/internal/run"
)

// cleaner copies a run's values with their free text redacted.
type cleaner struct{ *redact.Redactor }

func (c cleaner) all(items []string) []string { return mapped(items, c.String) }

// json redacts each string of a document as it reads, since escapes would hide a secret's edges.
func (c cleaner) json(document json.RawMessage) string {
	var out strings.Builder
	for rest := string(document); ; {
		start := strings.IndexByte(rest, '"')
		decoder := json.NewDecoder(strings.NewReader(rest[max(start, 0):]))
		var value string
		if start < 0 || decoder.Decode(&value) != nil {
			// This pass finds what only its key shows to be a credential.
			return c.String(out.String() + rest)
		}
		literal, _ := encode(c.String(value)) // a string always encodes
		out.WriteString(rest[:start])
		out.Write(literal)
		rest = rest[start+int(decoder.InputOffset()):]
	}
}

func (c cleaner) sandbox(s config.Sandbox) config.Sandbox {
	s.Writable, s.Readable, s.Deny = c.all(s.Writable), c.all(s.Readable), c.all(s.Deny)
	return s
}

func (c cleaner) step(s plan.Step) plan.Step { return redacted(c, s) }

func (c cleaner) check(k plan.Check) plan.Check { return redacted(c, k) }

func (c cleaner) aside(a run.Aside) run.Aside { return redacted(c, a) }

func (c cleaner) attempt(a run.Attempt) Attempt {
	out := Attempt{
		Base: a.Base, Tree: a.Tree, Files: a.Files, Summary: a.Summary, Report: a.Report, Question: a.Question,
		Reused: a.Reused, Failure: a.FailureReason(), Answer: a.Answered, Combined: a.Combined,
	}
	if a.Checked != nil {
		out.Checks, out.Proof = a.Checked.Results, a.Checked.Proof
	}
	if a.Reviewed != nil {
		out.Verdict, out.Holds, out.Unshown = &a.Reviewed.Verdict, a.Reviewed.Holds, a.Reviewed.Unshown
	}
	return redacted(c, out)
}

// redacted gives a deep copy of a value with every string redacted, so that a field which is added later is too.
// It leaves the fields that isExact names, and strings of a named type, which are belay's own constants.
func redacted[T any](c cleaner, value T) T {
	c.redact(reflect.ValueOf(&value).Elem())
	return value
}

func (c cleaner) redact(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(c.String(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			own := reflect.New(v.Type().Elem())
			own.Elem().Set(v.Elem())
			c.redact(own.Elem())
			v.Set(own)
		}
	case reflect.Slice:
		if !v.IsNil() {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
			for i := range v.Len() {
				c.redact(v.Index(i))
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !isExact(field.Name) {
				c.redact(value)
			}
		}
	}
}

// isExact reports a field that holds an id, a digest or one of a few fixed words. These must
// stay as they are, even where a short secret occurs in one.
func isExact(field string) bool {
	switch field {
	case "ID", "Step", "Needs", "Base", "Tree", "Commit", "Onto", "From", "To", "Ref", "Setup", "Log", "SHA256", "KnownDigest", "BorrowedSetup", "Change", "Severity":
		return true
	}
	return false
}
