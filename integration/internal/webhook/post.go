package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	requestTimeout = 10 * time.Second
	// longestRetryAfter keeps one wrong header from silencing a sink for good.
	longestRetryAfter = time.Hour
	// readReplyBytes of a reply are read, and quotedReplyBytes are shown.
	readReplyBytes   = 64 << 10
	quotedReplyBytes = 200
)

type request struct {
	id, pattern string
	body        []byte
}

// idOf covers the match's content too, since a restored server gives its own matches the ids that the original went on with.
func (j *job) idOf(matchID, fingerprint uint64) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %d", j.sink.Identity, j.sink.Pattern, matchID, fingerprint))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// replyError is an answer other than 2xx.
type replyError struct {
	status     int
	text       string
	retryAfter time.Duration
}

func (e *replyError) Error() string {
	message := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", e.status, http.StatusText(e.status)))
	switch {
	case e.status/100 == 3:
		return message + ", and redirects are not followed; give the final address as url"
	case e.text != "":
		return message + ": " + e.text
	}
	return message
}

func (e *replyError) blamesMatch() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusRequestEntityTooLarge || e.status == http.StatusUnprocessableEntity
}

func (j *job) post(ctx context.Context, client *http.Client, r request) error {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, j.settings.url, bytes.NewReader(r.body))
	if err != nil {
		return withoutURL(err)
	}
	if err := j.settings.setHeaders(post.Header, r); err != nil {
		return err
	}
	reply, err := client.Do(post)
	if err != nil {
		return withoutURL(err)
	}
	defer reply.Body.Close()
	content, _ := io.ReadAll(io.LimitReader(reply.Body, readReplyBytes)) // the status has said it all
	if reply.StatusCode/100 == 2 {
		return nil
	}
	// It is cut after the secrets have gone, so that no part of one stays.
	text := strings.Join(strings.Fields(j.Scrub(errors.New(string(content)))), " ")
	return &replyError{status: reply.StatusCode, text: fmt.Sprintf("%.*s", quotedReplyBytes, text), retryAfter: retryAfter(reply.Header.Get("Retry-After"))}
}

func (s *settings) setHeaders(header http.Header, r request) error {
	now := time.Now()
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "Sequent")
	header.Set("Sequent-Pattern", url.PathEscape(r.pattern))
	header.Set(standardwebhooks.HeaderWebhookID, r.id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if s.authorization != "" {
		header.Set("Authorization", s.authorization)
	}
	if s.signer == nil {
		return nil
	}
	signature, err := s.signer.Sign(r.id, now, r.body)
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}

func withoutURL(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	switch {
	case !ok:
		return err
	case failed.Timeout():
		return fmt.Errorf("the receiver did not answer within %s", requestTimeout)
	}
	return failed.Err
}

// retryAfter reads seconds or a date. Anything else is 0.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(time.Until(at), longestRetryAfter)
	}
	return 0
}
