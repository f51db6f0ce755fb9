package proposal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// readDocuments binds what the planner is to read into a contract.
func (p *Proposer) readDocuments(ctx context.Context, from []string, c *run.Contract) (err error) {
	for _, name := range from {
		if c.Source, err = p.readTicket(ctx, name, c); c.Source == nil && err == nil {
			c.Source, err = p.readSource(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readSource reads a document, and names it from the root if it is inside the repository.
func (p *Proposer) readSource(path string) (*run.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, problem.New(problem.Usage, "cannot read the document: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if err != nil {
		return nil, problem.New(problem.Usage, "cannot read the document: %w", err)
	}
	if len(data) > maxSource {
		return nil, problem.New(problem.Usage, "%s is larger than 512 KiB, the limit for a document; split it", path)
	}
	content, err := text.Decode(data)
	if err != nil || !utf8.Valid(content) || bytes.ContainsRune(content, 0) {
		return nil, problem.New(problem.Usage, "%s is not text; save it as UTF-8", path)
	}
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, problem.New(problem.Usage, "%s is empty", path)
	}
	sum := sha256.Sum256(data)
	return &run.Source{Path: p.fromRoot(path), SHA256: hex.EncodeToString(sum[:]), Text: strings.ReplaceAll(string(content), "\r\n", "\n")}, nil
}

// RereadSource takes up an edit to the document that a plan was made from. One that has gone is used as it was.
func (p *Proposer) RereadSource(c *run.Contract) error {
	if c.Source == nil {
		return nil
	}
	source, err := p.readSource(p.locate(c.Source.Path))
	if err == nil {
		c.Source = source
	}
	return fsutil.IgnoreMissing(err)
}
