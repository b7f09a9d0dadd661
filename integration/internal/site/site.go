// Package site tells the requests that a page of another site has made a browser send.
package site

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Own is this server's site.
type Own struct {
	// Hosts are the names that it answers to, besides localhost, IP addresses and those in the certificates of TLS.
	Hosts []string
	TLS   *tls.Config
}

var origins = http.NewCrossOriginProtection()

// Check returns why a request is refused, and the status for that. A site can point its own name
// at this address, and so pass for the same origin; that is why the Host must be known too.
func (o Own) Check(r *http.Request) (status int, err error) {
	if host := (&url.URL{Host: r.Host}).Hostname(); !o.answersTo(host) {
		return http.StatusMisdirectedRequest, fmt.Errorf("the server does not answer to the name %q; use its IP address, or give the name to --http-host", host)
	}
	return http.StatusForbidden, origins.Check(r)
}

func (o Own) answersTo(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	certifies := func(c tls.Certificate) bool { return c.Leaf != nil && c.Leaf.VerifyHostname(host) == nil }
	return isHost("localhost") || slices.ContainsFunc(o.Hosts, isHost) || o.TLS != nil && slices.ContainsFunc(o.TLS.Certificates, certifies)
}
