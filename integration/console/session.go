package console

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

const (
	sessionLifetime = 12 * time.Hour
	sessionIdleTime = time.Hour
	maxSessions     = 4096
	// A login past maxUserSessions ends the user's session that was used longest ago.
	maxUserSessions    = 64
	maxSessionRequests = 32
)

var (
	errLoggedOut       = errors.New("your session has ended: it has expired, the server has restarted, or you have logged out in another tab")
	errLoginRefused    = errors.New("your session has ended: your password has changed, or your account is locked or gone")
	errOtherUser       = errors.New("another user has logged in from this browser")
	errTooManySessions = fmt.Errorf("the console has its limit of %d sessions; try again later", maxSessions)
	errTooManyRequests = fmt.Errorf("a session may run at most %d requests at a time", maxSessionRequests)
)

type credentials struct {
	User     string `json:"user"`
	Password string `json:"password,omitempty"`
}

// session keeps its password, in memory only, because every request logs in afresh:
// a dropped user or a changed password takes effect at once.
type session struct {
	credentials
	token         string
	started, used time.Time
	// requests holds a value for each that is under way.
	requests chan struct{}
	runs     runs
	// isRefused marks what is left of a session whose login has failed, so that each of its requests gets that reason.
	isRefused bool
}

func (s *session) expired() bool {
	return time.Since(s.started) > sessionLifetime || time.Since(s.used) > sessionIdleTime
}

type sessions struct {
	mu      sync.Mutex
	byToken map[string]*session
}

func newSessions() *sessions { return &sessions{byToken: map[string]*session{}} }

func (all *sessions) start(who credentials) (*session, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.byToken, func(_ string, s *session) bool { return s.expired() })
	own := slices.DeleteFunc(slices.Collect(maps.Values(all.byToken)), func(s *session) bool { return s.User != who.User })
	if len(own) >= maxUserSessions {
		delete(all.byToken, slices.MinFunc(own, func(a, b *session) int { return a.used.Compare(b.used) }).token)
	}
	if len(all.byToken) >= maxSessions {
		return nil, errTooManySessions
	}
	s := &session{credentials: who, token: rand.Text(), started: time.Now(), used: time.Now(), requests: make(chan struct{}, maxSessionRequests)}
	all.byToken[s.token] = s
	return s, nil
}

// use returns the session with a token, or nil.
func (all *sessions) use(token string) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byToken[token]
	if s == nil || s.expired() {
		delete(all.byToken, token)
		return nil
	}
	s.used = time.Now()
	return s
}

func (all *sessions) end(token string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byToken, token)
}

// refuse ends a session, and forgets its password.
func (all *sessions) refuse(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byToken[s.token] == s {
		all.byToken[s.token] = &session{credentials: credentials{User: s.User}, token: s.token, started: s.started, used: s.used, isRefused: true}
	}
}

// cookieName has the port in it, since a browser shares cookies among a host's ports.
func cookieName(r *http.Request) string { return "sequent" + (&url.URL{Host: r.Host}).Port() }

func tokenOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func setCookie(w http.ResponseWriter, r *http.Request, token string, lifetime time.Duration) {
	origin, _ := url.Parse(r.Header.Get("Origin"))
	behindTLSProxy := origin != nil && origin.Scheme == "https"
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: token, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil || behindTLSProxy,
	})
}

func (c *console) logIn(w http.ResponseWriter, r *http.Request) {
	who, ok := receive[credentials](w, r)
	if !ok {
		return
	}
	conn, err := c.connect(r, who, "")
	if err != nil {
		refuse(w, statusOf(err), err)
		return
	}
	conn.close()
	c.sessions.end(tokenOf(r))
	s, err := c.sessions.start(who)
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	setCookie(w, r, s.token, sessionLifetime)
	reply(w, http.StatusOK, credentials{User: who.User})
}

func (c *console) logOut(w http.ResponseWriter, r *http.Request) {
	c.sessions.end(tokenOf(r))
	setCookie(w, r, "", -time.Second)
	reply(w, http.StatusOK, credentials{})
}

func (c *console) whoIsLoggedIn(w http.ResponseWriter, r *http.Request) {
	var who credentials
	if s := c.sessions.use(tokenOf(r)); s != nil && !s.isRefused {
		who.User = s.User
	}
	reply(w, http.StatusOK, who)
}

// withScript admits the request of someone who is logged in.
func (c *console) withScript(serve func(http.ResponseWriter, *http.Request, script)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s := c.sessions.use(tokenOf(r))
		if s == nil {
			refuse(w, http.StatusUnauthorized, errLoggedOut)
			return
		} else if s.isRefused {
			refuse(w, http.StatusUnauthorized, errLoginRefused)
			return
		}
		select {
		case s.requests <- struct{}{}:
			defer func() { <-s.requests }()
		default:
			refuse(w, http.StatusTooManyRequests, errTooManyRequests)
			return
		}
		sent, ok := receive[script](w, r)
		if ok && sent.User != "" && sent.User != s.User {
			refuse(w, http.StatusUnauthorized, errOtherUser)
		} else if ok {
			sent.session = s
			serve(w, r, sent)
		}
	}
}
