package receipt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"google.golang.org/protobuf/encoding/protojson"

	"belay/internal/git"
	"belay/internal/run"
)

const publishedSchema = "../../schemas/receipt.schema.json"

// stranger is an envelope as a reader of the DSSE specification would declare it.
type stranger struct {
	PayloadType string
	Payload     []byte
	Signatures  []struct{ Sig []byte }
}

func (s *story) opened() (e stranger) {
	if err := json.Unmarshal(s.sealed(), &e); err != nil {
		s.t.Fatal(err)
	}
	return e
}

func TestStockSSHKeygenVerifies(t *testing.T) {
	s, dir := newStory(t, "Fix the café").eventful("b.txt"), t.TempDir()
	verify := func(message string, signature []byte) {
		for name, content := range map[string][]byte{"signers": []byte(s.signer.AllowedLine("dev@example.com") + "\n"), "sig": signature} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		out := command(t, dir, message, "ssh-keygen", "-Y", "verify", "-f", "signers", "-I", "dev@example.com", "-n", "belay", "-s", "sig")
		contains(t, out, `Good "belay" signature for dev@example.com`)
	}
	e := s.opened()
	verify(fmt.Sprintf("DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload), e.Signatures[0].Sig)

	g := s.receipt().Predicate.Gates[1]
	verify(fmt.Sprintf("belay gate v1\n"+
		`{"run":%q,"step":%q,"contract":%q,"parent":%q,"commit":%q,"tree":%q,"reviewed_tree":%q,"journal_seq":%d,"journal_hash":%q}`,
		g.Run, g.Step, g.Contract, g.Parent, g.Commit, g.Tree, g.Reviewed, g.Seq, g.Hash), []byte(g.Signature))
}

func TestInTotoReadsIt(t *testing.T) {
	s := newStory(t, "Fix it").eventful("b.txt")
	var statement intoto.Statement
	if err := protojson.Unmarshal(s.opened().Payload, &statement); err != nil {
		t.Fatal(err)
	}
	if err := statement.Validate(); err != nil {
		t.Fatal(err)
	}
	digest := statement.GetSubject()[0].GetDigest()
	if git.Hash(digest[intoto.AlgorithmGitCommit.String()]) != s.run.Tip() || git.Hash(digest[intoto.AlgorithmGitTree.String()]) != s.run.Gates[2].Tree {
		t.Errorf("subject: %v", digest)
	}
	contains(t, statement.GetPredicate().GetFields()["goal"].GetStringValue(), "Fix it")
}

func TestPublishedSchemaAcceptsReceiptsAndPreviews(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile(publishedSchema))
	readOnly := newStory(t, "Look").propose(func(c *run.Contract) { c.Workflow = &run.Workflow{Name: "audit"} })
	for _, r := range []*Receipt{
		newStory(t, "Fix it").eventful("b.txt").receipt(),
		must(Unsigned(newStory(t, "Fix it").propose(nil, "a").statement())),
		must(Unsigned(readOnly.statement())),
	} {
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(r.indentedJSON()))))); err != nil {
			t.Error(err)
		}
	}
}

type schemaNode struct {
	Ref        string `json:"$ref"`
	Properties map[string]schemaNode
	Items      *schemaNode
	Defs       map[string]schemaNode `json:"$defs"`
}

// The statement borrows other packages' types, so a new field there would be published unnoticed.
func TestPublishedSchemaHasEveryField(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal(must(os.ReadFile(publishedSchema)), &root); err != nil {
		t.Fatal(err)
	}
	var walk func(typ reflect.Type, node schemaNode, path string)
	walk = func(typ reflect.Type, node schemaNode, path string) {
		if node.Ref != "" {
			node = root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")]
		}
		switch typ.Kind() {
		case reflect.Pointer:
			walk(typ.Elem(), node, path)
		case reflect.Slice:
			walk(typ.Elem(), *node.Items, path)
		case reflect.Struct:
			for _, field := range reflect.VisibleFields(typ) {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if property, known := node.Properties[key]; known {
					walk(field.Type, property, path+"."+key)
				} else if key != "" && key != "-" && (typ != reflect.TypeFor[run.Source]() || key != "text") {
					t.Errorf("the schema lacks %s.%s; add it, and redact it if it is free text", path, key)
				}
			}
		}
	}
	walk(reflect.TypeFor[Statement](), root, "")
}
