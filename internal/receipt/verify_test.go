package receipt

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
)

func TestVerifiesHoweverItWasSaved(t *testing.T) {
	s := newStory(t, "Fix <the> café & \u202e\u009b more").inRepo().eventful("b.txt")
	for _, format := range []Format{DSSE, JSON} {
		written := must(s.receipt().Render(format, Patch{}))
		var tabs bytes.Buffer
		if err := json.Indent(&tabs, written, "", "\t"); err != nil {
			t.Fatal(err)
		}
		for name, data := range map[string][]byte{
			"as written":   written,
			"BOM and CRLF": append([]byte("\ufeff\r\n"), bytes.ReplaceAll(tabs.Bytes(), []byte("\n"), []byte("\r\n"))...),
			"UTF-16":       must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(written)),
		} {
			v, err := s.verify(data)
			if err != nil || v.Gates != 3 || len(v.Missing) > 0 || !slices.Equal(v.CaveatKinds, []string{kindExitCode}) || v.Signer.Principal != sign.Self || v.Subject.Commit != s.run.Tip() {
				t.Errorf("%s, %s: %+v, %v", format, name, v, err)
			}
		}
	}
}

func TestEveryByteIsSigned(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a").finish()
	r := s.receipt()
	for i := range r.payload {
		r.payload[i] ^= 1
		if err := r.checkSignatures(); problem.KindOf(err) != problem.Integrity {
			t.Fatalf("byte %d changed: %v", i, err)
		}
		r.payload[i] ^= 1
	}
	r.payload = bytes.Replace(r.payload, []byte("Fix it"), []byte("Fix up"), 1)
	for _, format := range []Format{DSSE, JSON} {
		_, err := s.verify(must(r.Render(format, Patch{})))
		refused(t, err, problem.Integrity, "changed after it was signed")
	}
}

func TestNothingRidesAlongUnsigned(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a").finish()
	open := strings.TrimSuffix(string(must(s.receipt().indentedJSON())), "}\n")
	for _, edited := range []string{
		open + `,"predicate":{"goal":"other"}}`,
		open + `,"signatures":[]}`,
		strings.Replace(open, `"subject"`, `"PREDICATE":{},"subject"`, 1) + "}",
		strings.Replace(open, `"keyid": "SHA256:`, `"keyid": "SHA256:x`, 1) + "}",
	} {
		_, err := s.verify([]byte(edited))
		refused(t, err, problem.Integrity, "")
	}
}

func TestWhatIsNoReceipt(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a").finish()
	unsigned := must(Unsigned(s.statement()))
	for data, cause := range map[string]string{
		"":                                "empty",
		"hello":                           "not valid JSON",
		"[]":                              "malformed",
		`{"name":"x"}`:                    "not a receipt",
		strings.Repeat("[", 1_000_000):    "depth",
		string(s.sealed()[:500]):          "not valid JSON",
		string(unsigned.payload):          "no signatures",
		string(must(unsigned.envelope())): "no signature",
	} {
		_, err := s.verify([]byte(data))
		refused(t, err, problem.Integrity, cause)
	}
	for _, format := range []Format{Markdown, HTML} {
		_, err := s.verify(must(s.receipt().Render(format, Patch{})))
		refused(t, err, problem.Usage, "this is a report")
	}
}

func TestPreviewDoesNotVerify(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a", "b")
	for range 2 {
		preview := must(Unsigned(Build(s.run, nil, "1.0.0", "")))
		if _, err := Sign(preview.Statement, s.signer); err == nil {
			t.Error("a preview was signed")
		}
		for _, format := range []Format{DSSE, JSON} {
			_, err := s.verify(must(preview.Render(format, Patch{})))
			refused(t, err, problem.Integrity, "preview")
		}
		for _, format := range []Format{Markdown, HTML} {
			contains(t, string(must(preview.Render(format, Patch{}))), "This is a preview", "not finalized")
		}
		s.finish()
	}
}

func TestTrustComesFromTheVerifier(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a", "b")
	own, other := s.signer, must(sign.Load(t.TempDir(), ""))
	s.signer = other
	s.gate("a", "", "a.txt", "a").signer = own
	s.finish()

	_, err := s.verify(must(Sign(s.statement(), other)))
	refused(t, err, problem.Integrity, sign.Fingerprint(other.PublicKey())+", which is not a trusted signer")
	v := must(s.verify(s.sealed()))
	contains(t, strings.Join(v.Caveats, "\n"), "Some gates were signed by "+sign.Fingerprint(other.PublicKey()))
}

// Even a trusted key cannot sign a statement whose evidence does not add up.
func TestBrokenChains(t *testing.T) {
	s := newStory(t, "Fix it").eventful("b.txt")
	for _, c := range []struct {
		cause string
		edit  func(*Statement, *Predicate)
	}{
		{"no gates", func(_ *Statement, p *Predicate) { p.Gates = nil }},
		{"missing or out of order", func(_ *Statement, p *Predicate) { p.Gates = p.Gates[1:] }},
		{"missing or out of order", func(_ *Statement, p *Predicate) { p.Gates = slices.Delete(p.Gates, 1, 2) }},
		{"a gate is missing", func(_ *Statement, p *Predicate) { p.Gates = p.Gates[:2] }},
		{`step "c" has no gate`, func(s *Statement, p *Predicate) {
			p.Gates, s.Subject[0].Digest = p.Gates[:2], Code{p.Gates[1].Commit, p.Gates[1].Tree}
		}},
		{"signature does not match", func(_ *Statement, p *Predicate) { p.Gates[0].Tree = git.Hash(invented("other")) }},
		{"belongs to the run", func(_ *Statement, p *Predicate) { p.Run = "r2" }},
		{"never approved", func(_ *Statement, p *Predicate) { p.Acts = p.Acts[:1] }},
		{"no attempt has the tree", func(_ *Statement, p *Predicate) { p.Steps[0].Attempts = p.Steps[0].Attempts[:1] }},
		{"not shown to fail", func(_ *Statement, p *Predicate) { p.Steps[0].Last().Proof = nil }},
		{"no clean merge", func(_ *Statement, p *Predicate) { p.Steps[1].Last().Combined = nil }},
		{"did not run", func(_ *Statement, p *Predicate) { p.Steps[1].Last().Combined.Results = nil }},
		{"failed (exit", func(_ *Statement, p *Predicate) { p.Steps[2].Last().Checks[0].Passed = false }},
		{"no review passed", func(_ *Statement, p *Predicate) { p.Steps[2].Last().Verdict.Decision = run.Revise }},
		{"no person approved", func(_ *Statement, p *Predicate) { p.Steps[2].Last().Verdict.Decision = run.Human }},
		{"a person rejected", func(_ *Statement, p *Predicate) { p.Steps[2].Last().Answer = &run.Answered{} }},
		{"final gate", func(_ *Statement, p *Predicate) { p.Final.Attempt = nil }},
		{"final gate", func(_ *Statement, p *Predicate) { p.Final.Attempt.Checks = p.Final.Attempt.Checks[1:] }},
		{"final gate", func(_ *Statement, p *Predicate) { p.Final.Attempt.Verdict = nil }},
		{"0 subjects", func(s *Statement, _ *Predicate) { s.Subject = nil }},
		{"its type is", func(s *Statement, _ *Predicate) { s.PredicateType = "urn:belay:receipt:v2" }},
	} {
		statement := s.statement()
		c.edit(&statement, &statement.Predicate)
		_, err := s.verify(must(Sign(statement, s.signer)))
		refused(t, err, problem.Integrity, c.cause)
	}
	must(s.verify(s.sealed())) // the edits reached nothing that the run holds
}

func TestGateMustDescribeItsCommit(t *testing.T) {
	s := newStory(t, "Fix it").inRepo().propose(nil, "a").finish()
	statement := s.statement()
	g := &statement.Predicate.Gates[0]
	g.Commit, _ = s.write(g.Parent, "other.txt", "other")
	g.Signature, statement.Subject[0].Digest.Commit = must(s.signer.Sign(g.Message())), g.Commit
	_, err := s.verify(must(Sign(statement, s.signer)))
	refused(t, err, problem.Integrity, "another tree or parent")
}

func TestStoredReceiptBelongsToItsRun(t *testing.T) {
	s := newStory(t, "Fix it").propose(nil, "a").finish()
	signers := must(sign.Trusted(s.keys, ""))
	if err := s.receipt().Covers(s.run, signers); err != nil {
		t.Error(err)
	}
	other := newStory(t, "Fix it").propose(nil, "b").finish()
	refused(t, other.receipt().Covers(other.run, signers), problem.Integrity, "not a trusted signer")
	other.signer = s.signer
	refused(t, other.receipt().Covers(s.run, signers), problem.Integrity, "does not match its journal")
}

// FuzzParse reads its input as a file, and again as a statement that a trusted key signed.
func FuzzParse(f *testing.F) {
	s := newStory(f, "Fix it").propose(nil, "a").finish()
	genuine, signers := s.receipt(), must(sign.Trusted(s.keys, ""))
	f.Add(s.sealed())
	f.Add(must(genuine.indentedJSON()))
	f.Add(genuine.payload)
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := Parse(data); err != nil {
			if problem.KindOf(err) == problem.Broken {
				t.Fatalf("an unexpected error: %v", err)
			}
		} else if _, err := r.Verify(t.Context(), nil, signers); err == nil && !bytes.Equal(r.payload, genuine.payload) {
			t.Fatal("another statement verified")
		}
		signed := &Receipt{payload: data}
		signed.signatures = []Signature{{Sig: []byte(must(s.signer.Sign(signed.signedBytes())))}}
		if r, err := Parse(must(signed.envelope())); err == nil {
			if _, err := r.Verify(t.Context(), nil, signers); err != nil && problem.KindOf(err) != problem.Integrity {
				t.Fatalf("an unexpected error: %v", err)
			}
		}
	})
}
