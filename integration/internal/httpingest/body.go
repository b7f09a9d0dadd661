package httpingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/sequentdb/sequent/storage/memory"
)

const (
	mostBodyBytes = 32 << 20
	// copiesOfBody stands for the body, its room to grow, and its events.
	copiesOfBody = 3
	bodyTimeout  = time.Minute
)

// readBody reads all before the transaction begins, so that a slow client holds no unique key.
func readBody(ctx context.Context, w http.ResponseWriter, r *http.Request, claim memory.Claim, largest int64) ([]byte, error) {
	tooLarge := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "a request may have %s, also once it is decompressed; send smaller batches", humanize.IBytes(uint64(largest)))
	}
	if r.ContentLength > largest {
		return nil, tooLarge()
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	// A request that has lost its memory waits for no client.
	stop := context.AfterFunc(ctx, func() { _ = control.SetReadDeadline(time.Now()) })
	defer stop()
	content, err := decompressed(http.MaxBytesReader(w, r.Body, largest), r.Header.Get("Content-Encoding"), largest)
	var body []byte
	if err == nil {
		defer content.Close()
		body, err = readAll(content, &claim, largest)
	}
	_, isRefusal := errors.AsType[*refusal](err)
	_, isPast := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		_ = control.SetReadDeadline(time.Time{})
		return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
	case isPast, errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, tooLarge()
	case isRefusal, errors.Is(err, memory.ErrFull):
		return nil, err
	case errors.Is(context.Cause(ctx), memory.ErrFull):
		return nil, context.Cause(ctx)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refuse(http.StatusRequestTimeout, "the body did not arrive within %s", bodyTimeout)
	}
	return nil, refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
}

func decompressed(body io.ReadCloser, encoding string, largest int64) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "zstd":
		const windowOfHTTP = 8 << 20 // RFC 9659
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(largest, windowOfHTTP))))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, refuse(http.StatusUnsupportedMediaType, "the Content-Encoding may be gzip or zstd, not %.40q", encoding)
}

// readAll claims memory as the content arrives, whatever length was announced.
func readAll(content io.Reader, claim *memory.Claim, largest int64) (body []byte, err error) {
	const first = 32 << 10
	for err == nil {
		if len(body) == cap(body) {
			room := min(max(2*int64(len(body)), first), largest+1)
			if err := claim.Set(copiesOfBody * room); err != nil {
				return nil, err
			}
			body = slices.Grow(body, int(room)-len(body))
		}
		var read int
		read, err = content.Read(body[len(body):cap(body)])
		if body = body[:len(body)+read]; int64(len(body)) > largest {
			return nil, &http.MaxBytesError{Limit: largest}
		}
	}
	if errors.Is(err, io.EOF) {
		return body, nil
	}
	return nil, err
}
