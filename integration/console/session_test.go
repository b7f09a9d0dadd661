package console

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func started(t *testing.T, all *sessions, user string) string {
	s, err := all.start(credentials{User: user})
	require.NoError(t, err)
	return s.token
}

func TestSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := newSessions()
		idle, busy := started(t, all, "a"), started(t, all, "a")
		for range sessionLifetime / sessionIdleTime {
			time.Sleep(sessionIdleTime)
			require.NotNil(t, all.use(busy))
		}
		require.Nil(t, all.use(idle))
		time.Sleep(time.Second)
		require.Nil(t, all.use(busy))
	})
}

func TestSessionsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := newSessions()
		other, first := started(t, all, "other"), started(t, all, "a")
		time.Sleep(time.Second)
		for range maxUserSessions {
			started(t, all, "a")
		}
		require.Nil(t, all.use(first))
		require.NotNil(t, all.use(other))

		for len(all.byToken) < maxSessions {
			all.byToken[strconv.Itoa(len(all.byToken))] = &session{started: time.Now(), used: time.Now()}
		}
		_, err := all.start(credentials{User: "b"})
		require.ErrorIs(t, err, errTooManySessions)
		time.Sleep(sessionIdleTime + time.Second)
		started(t, all, "b")
		require.Len(t, all.byToken, 1)
	})
}
