package receipt

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belay/internal/sign"
)

// envelope is a DSSE envelope.
type envelope struct {
	PayloadType string      `json:"payloadType"`
	Payload     string      `json:"payload"`
	Signatures  []Signature `json:"signatures"`
}

// Signature is one of an envelope's.
type Signature struct {
	KeyID string `json:"keyid"` // the key's fingerprint
	Sig   []byte `json:"sig"`   // an armored SSH signature
}

// Receipt is a statement with its exact bytes and their signatures. Whether
// to trust those is for Verify to say.
type Receipt struct {
	Statement
	payload    []byte
	signatures []Signature
	keys       []string // the public keys that made them
}

// Unsigned wraps a statement, such as a preview, for reporting.
func Unsigned(s Statement) (*Receipt, error) {
	payload, err := encode(s)
	return &Receipt{Statement: s, payload: payload, signatures: []Signature{}}, err
}

// Sign signs a statement and gives its DSSE envelope.
func Sign(s Statement, signer *sign.Signer) ([]byte, error) {
	if s.Predicate.Preview {
		return nil, errors.New("a preview cannot be signed")
	}
	r, err := Unsigned(s)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the receipt: %w", err)
	}
	armored, err := signer.Sign(r.signedBytes())
	if err != nil {
		return nil, err
	}
	r.signatures = []Signature{{KeyID: sign.Fingerprint(signer.PublicKey()), Sig: []byte(armored)}}
	return r.envelope()
}

// signedBytes is DSSE's pre-authentication encoding, which signatures cover.
func (r *Receipt) signedBytes() []byte {
	return append(fmt.Appendf(nil, "DSSEv1 %d %s %d ", len(PayloadType), PayloadType, len(r.payload)), r.payload...)
}

func (r *Receipt) envelope() ([]byte, error) {
	data, err := json.Marshal(envelope{PayloadType, base64.StdEncoding.EncodeToString(r.payload), r.signatures})
	return append(data, '\n'), err
}

// signaturesKey ends a receipt in the JSON format: all that precedes it is the statement.
const signaturesKey = `,"signatures":`

// indentedJSON is the statement, indented, with its signatures as one more member.
func (r *Receipt) indentedJSON() ([]byte, error) {
	signatures, err := json.Marshal(r.signatures)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	open := bytes.TrimSuffix(r.payload, []byte("}"))
	err = json.Indent(&out, slices.Concat(open, []byte(signaturesKey), signatures, []byte("}\n")), "", "  ")
	return out.Bytes(), err
}
