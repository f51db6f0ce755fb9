package receipt

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"belay/internal/problem"
	"belay/internal/sign"
	"belay/internal/text"
)

// The limits of a receipt.
const (
	MaxBytes      = 256 << 20
	maxSignatures = 16
)

// Read parses a receipt from a file or a pipe.
func Read(in io.Reader) (*Receipt, error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxBytes+1))
	if err != nil {
		return nil, problem.New(problem.Usage, "cannot read the receipt: %w", err)
	}
	return Parse(data)
}

// Parse reads a receipt in the dsse or json format, however it was indented or
// saved. It checks that every signature matches before it reads the statement.
func Parse(data []byte) (*Receipt, error) {
	if len(data) > MaxBytes {
		return nil, problem.New(problem.Usage, "the file is larger than a receipt may be (%d MiB)", MaxBytes>>20)
	}
	data, err := text.Decode(data)
	if err != nil {
		return nil, invalid("the receipt is not text: %w", err)
	}
	r, err := unwrap(bytes.TrimSpace(data))
	if err != nil {
		return nil, err
	}
	if err := r.checkSignatures(); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(r.payload, &r.Statement); err != nil {
		return nil, invalid("the receipt's statement is malformed: %w", err)
	}
	switch {
	case r.Type != StatementType || r.PredicateType != PredicateType:
		return nil, invalid("this is no receipt that this belay can read: its type is %q, not %q", text.Clip(r.PredicateType, 100), PredicateType)
	case len(r.Subject) != 1:
		return nil, invalid("the receipt has %s, not one", text.Count(len(r.Subject), "subject"))
	}
	return r, nil
}

func unwrap(data []byte) (*Receipt, error) {
	switch {
	case len(data) == 0:
		return nil, invalid("the file is empty, so it is no receipt")
	case data[0] == '#' || data[0] == '<':
		return nil, problem.New(problem.Usage, "this is a report, which carries no signature. Its author can export the signed receipt").
			Then("belay receipt -o receipt.json", "belay verify receipt.json")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, invalid("the receipt is not valid JSON: %w", err)
	}
	data = compact.Bytes()
	if bytes.HasPrefix(data, []byte(`{"_type":`)) {
		return unwrapReadable(data)
	}
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, invalid("the receipt's envelope is malformed: %w", err)
	}
	if e.PayloadType != PayloadType {
		return nil, invalid("this is not a receipt as belay wrote it: it is neither an envelope of type %s nor a signed statement", PayloadType)
	}
	// DSSE allows either alphabet of base64.
	payload, err := base64.StdEncoding.Strict().DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(e.Payload))
	if err != nil {
		return nil, invalid("the receipt's payload is malformed: %w", err)
	}
	return &Receipt{payload: payload, signatures: e.Signatures}, nil
}

// unwrapReadable cuts the text rather than decoding it, so that no member,
// not even a repeated one, can escape the signature.
func unwrapReadable(data []byte) (*Receipt, error) {
	at := bytes.LastIndex(data, []byte(signaturesKey))
	if at < 0 {
		return nil, invalid("the statement has no signatures").Then("belay receipt -o receipt.json")
	}
	r := &Receipt{payload: append(data[:at:at], '}')}
	if err := json.Unmarshal(data[at+len(signaturesKey):len(data)-1], &r.signatures); err != nil {
		return nil, invalid("the receipt does not end with a list of signatures: %w", err)
	}
	return r, nil
}

func (r *Receipt) checkSignatures() error {
	if len(r.signatures) > maxSignatures {
		return invalid("the receipt has more than %d signatures", maxSignatures)
	}
	message := r.signedBytes()
	for _, s := range r.signatures {
		key, err := sign.Verify(message, string(s.Sig))
		if err != nil {
			return invalid("the receipt was changed after it was signed: %w", err)
		}
		if s.KeyID != "" && s.KeyID != sign.Fingerprint(key) {
			return invalid("the receipt names another key than %s, which signed it", sign.Fingerprint(key))
		}
		r.keys = append(r.keys, key)
	}
	return nil
}

func invalid(format string, args ...any) *problem.Error {
	return problem.New(problem.Integrity, format, args...)
}
