package httpingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/internal/decode"
	"github.com/sequentdb/sequent/integration/internal/option"
)

// mostListed rejects are in a reply.
const mostListed = 1000

// place is where a record begins, and which one it is. Both count from 1.
type place struct {
	Line   int `json:"line,omitempty"`
	Record int `json:"record,omitempty"`
}

func (p place) refusal(cause error) error {
	text := fmt.Sprintf("line %d: %v", p.Line, cause)
	if p.Record != p.Line {
		text = fmt.Sprintf("line %d (record %d): %v", p.Line, p.Record, cause)
	}
	return &refusal{status: http.StatusBadRequest, Cause: text, place: p}
}

// outcome is the body of a reply of 200.
type outcome struct {
	Stored     int `json:"stored"`
	Duplicates int `json:"duplicates"`
	Rejected   int `json:"rejected"`
	// Late counts stored events that a live pattern has left out.
	Late    uint64   `json:"late"`
	Rejects []reject `json:"rejects,omitempty"`
}

type reject struct {
	place
	Reason string `json:"reason"`
}

// batch is one request's records.
type batch struct {
	outcome
	stream                  *catalog.Stream
	decoder                 *decode.Decoder
	skipBad, skipDuplicates bool
}

func newBatch(stream *catalog.Stream, query url.Values) (*batch, error) {
	b, given := &batch{stream: stream}, map[string]string{}
	for name := range query {
		given[name] = query.Get(name)
	}
	var decoding decode.Options
	skips := map[string]bool{"fail": false, "skip": true}
	err := option.Parsers{
		"on_error":     option.OneOf(&b.skipBad, skips),
		"on_duplicate": option.OneOf(&b.skipDuplicates, skips),
		"epoch_unit":   option.OneOf(&decoding.EpochUnit, decode.EpochUnits),
	}.Parse("request", given)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%.300v", err)
	}
	b.decoder = decode.New([]*catalog.Stream{stream}, decoding)
	return b, nil
}

func (b *batch) store(ctx context.Context, log *ingest.Log, body []byte) error {
	txn := log.Begin()
	err := txn.Expect(b.stream, bytes.Count(body, []byte("\n"))+1)
	if err == nil {
		err = eachRecord(body, func(at place, record []byte) error { return b.add(ctx, txn, at, record) })
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		txn.Rollback()
		return err
	}
	late, err := txn.Commit()
	for _, lateness := range late {
		b.Late = max(b.Late, lateness.Events)
	}
	return err
}

func (b *batch) add(ctx context.Context, txn *ingest.Txn, at place, record []byte) error {
	_, row, err := b.decoder.Decode(nil, record, time.Time{})
	if err == nil {
		if err = txn.Append(ctx, b.stream, row); err == nil {
			b.Stored++
			return ctx.Err()
		} else if !ingest.BlamesRow(err) {
			return err
		}
	}
	_, isDuplicate := errors.AsType[*ingest.DuplicateError](err)
	switch {
	case isDuplicate && b.skipDuplicates:
		b.Duplicates++
	case b.skipBad:
		if b.Rejected++; b.Rejected <= mostListed {
			b.Rejects = append(b.Rejects, reject{at, err.Error()})
		}
	case isDuplicate:
		return at.refusal(fmt.Errorf("%w; on_duplicate=skip leaves such records out", err))
	default:
		return at.refusal(err)
	}
	return ctx.Err()
}

// lenient leaves the judging of a record to its decoder.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// eachRecord visits the items of an array, an object on any number of lines, or else each line that is not empty.
func eachRecord(body []byte, visit func(place, []byte) error) error {
	content := bytes.TrimSpace(body)
	switch kind := jsontext.Value(content).Kind(); {
	case kind == '[':
		return eachItem(body, visit)
	case kind == '{' && jsontext.Value(content).IsValid(lenient...):
		return visit(place{Line: 1 + bytes.Count(body[:bytes.IndexByte(body, '{')], []byte("\n")), Record: 1}, content)
	}
	var at place
	for line := range bytes.Lines(body) {
		at.Line++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		at.Record++
		if err := visit(at, line); err != nil {
			return err
		}
	}
	return nil
}

// eachItem cannot go on after bad syntax, since nothing tells where the next item begins.
func eachItem(body []byte, visit func(place, []byte) error) error {
	items := jsontext.NewDecoder(bytes.NewBuffer(body), lenient...)
	at, counted := place{Line: 1}, 0
	moveTo := func(offset int) {
		offset = min(max(offset, counted), len(body))
		at.Line += bytes.Count(body[counted:offset], []byte("\n"))
		counted = offset
	}
	_, err := items.ReadToken()
	for err == nil && items.PeekKind() != ']' {
		at.Record++
		var item jsontext.Value
		if item, err = items.ReadValue(); err != nil {
			break
		}
		moveTo(int(items.InputOffset()) - len(item))
		if err := visit(at, item); err != nil {
			return err
		}
	}
	if err == nil {
		_, _ = items.ReadToken() // the bracket that was peeked at
		if _, err = items.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		}
		moveTo(int(items.InputOffset()))
		return at.refusal(errors.New("there is more text after the array"))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		moveTo(int(syntax.ByteOffset))
		err = syntax.Err
	}
	return at.refusal(fmt.Errorf("the array is not valid JSON: %w", err))
}
