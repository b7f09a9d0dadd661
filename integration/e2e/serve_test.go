package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestServeStopsCleanlyAndGoesOn(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := servertest.Spawn(t, data)
	health, err := http.Get(server.URL + "/healthz")
	require.NoError(t, err)
	require.NoError(t, health.Body.Close())
	require.Equal(t, http.StatusOK, health.StatusCode)
	server.Connect().Script(`TYPE e(v);
		CREATE PATTERN rise AS EVENT SEQ(e a, e b) WHERE b.v > a.v WITHIN 1 HOUR RETURN b.v;
		INSERT INTO e VALUES (1);
		BEGIN;
		INSERT INTO e VALUES (5);`)
	open := subscribe(t, server.Connect(), "SUBSCRIBE rise")

	second, err := exec.Command(servertest.Binary(t), "serve", "--data", data, "--listen", "127.0.0.1:0", "--http", "").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(second), data)

	require.NoError(t, server.Stop(syscall.SIGTERM))
	require.EqualValues(t, 1053, open.end())
	c := servertest.Spawn(t, data).Connect()
	c.Exec("INSERT INTO e VALUES (2)")
	require.Equal(t, []string{"1 | 2"}, c.Lines("SELECT match_id, v FROM rise"))
}

func TestServeTakesTLSAndAPassword(t *testing.T) {
	certificate := testCertificate()
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	file := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		return path
	}
	t.Setenv("SEQUENT_TLS_CERT", file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	t.Setenv("SEQUENT_TLS_KEY", file(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	t.Setenv("SEQUENT_ROOT_PASSWORD", "from the environment")
	servertest.Spawn(t, t.TempDir()).Connect(overTLS, servertest.As("root", "from the environment"))

	server := servertest.Spawn(t, t.TempDir(), "--root-password-file", file([]byte("from a file\n")))
	server.Connect(overTLS, servertest.As("root", "from a file"))
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	web := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	health, err := web.Get(server.URL + "/healthz")
	require.NoError(t, err)
	require.NoError(t, health.Body.Close())
	require.NotNil(t, health.TLS)
}
