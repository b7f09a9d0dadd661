package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func unusedAddress(t *testing.T) *net.TCPAddr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

// startDaemon returns a connection once the program listens on the address.
func startDaemon(t *testing.T, address net.Addr, environment []string, program string, arguments ...string) (conn net.Conn) {
	command := exec.Command(servertest.Program(t, program), arguments...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), environment...), t.Output(), t.Output()
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	require.Eventually(t, func() bool {
		conn, _ = net.Dial("tcp", address.String())
		return conn != nil
	}, patience, 10*time.Millisecond)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// openAlerts is nil while Alertmanager does not answer.
func openAlerts(url string) (open []string) {
	reply, err := http.Get(url + "/api/v2/alerts")
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	var alerts []struct{ Labels, Annotations map[string]string }
	_ = json.NewDecoder(reply.Body).Decode(&alerts)
	for _, alert := range alerts {
		open = append(open, fmt.Sprint(alert.Labels, " ", alert.Annotations["summary"]))
	}
	slices.Sort(open)
	return open
}

func TestFromGitToAPager(t *testing.T) {
	r := newRuleRepository(t, map[string]string{"alertmanager.yml": "global: {resolve_timeout: 2s}\nroute: {receiver: nobody}\nreceivers: [{name: nobody}]"})
	example, err := filepath.Abs(filepath.Join(repository, "examples", "pager"))
	require.NoError(t, err)
	require.Contains(t, r.run(0, "test", example), "3 tests passed")

	pager, syslog, work := unusedAddress(t), unusedAddress(t), func(name string) string { return filepath.Join(r.folder, name) }
	url := "http://" + pager.String()
	startDaemon(t, pager, nil, "prometheus-alertmanager", "--config.file", work("alertmanager.yml"), "--storage.path", work("alerts"),
		"--web.listen-address", pager.String(), "--cluster.listen-address=")
	r.environment = []string{"ALERTMANAGER_URL=" + url}
	require.NotContains(t, r.run(0, "apply", example), "warning")
	r.Script("CREATE USER shipper IDENTIFIED BY 'pw';\nGRANT INSERT ON logs TO shipper;")
	lines := startDaemon(t, syslog, []string{fmt.Sprint("SYSLOG_PORT=", syslog.Port), "SEQUENT_URL=" + r.server.URL(), "SHIPPER_PASSWORD=pw"},
		"syslog-ng", "--foreground", "--no-caps", "--stderr", "--cfgfile", filepath.Join(example, "syslog-ng.conf"),
		"--persist-file", work("persist"), "--pidfile", work("pid"), "--control", work("control"))
	log := func(line string) {
		_, err := fmt.Fprintf(lines, "<30>%s db1 %s\n", time.Now().Format(time.Stamp), line)
		require.NoError(t, err)
	}
	await := func(want ...string) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Equal(c, want, openAlerts(url)) }, patience, 20*time.Millisecond)
	}

	// A match that is no episode lasts for Alertmanager's own timeout, and so shows when that has passed.
	r.Exec("CREATE PATTERN alert_once AS EVENT logs WHERE program = 'test' RETURN message AS summary")
	const down = "map[alertname:alert_service_down host:db1 unit:postgresql.service] postgresql.service: Failed with result \"signal\"."
	log(`systemd[1]: postgresql.service: Failed with result "signal".`)
	await(down)
	log("test: 404")
	await("map[alertname:alert_once] 404", down)
	await(down)
	log("systemd[1]: Started postgresql.service - PostgreSQL RDBMS.")
	for range 5 {
		log("sshd[7]: Failed password for root from 203.0.113.7 port 40001 ssh2")
	}
	await("map[address:203.0.113.7 alertname:alert_ssh_guessing] 203.0.113.7 is guessing passwords on db1")
}

func TestTheSinksAndTestsInTheDocsAreAccepted(t *testing.T) {
	blocks := func(page, start string) (text string) {
		block := regexp.MustCompile("(?s)```text\n(" + start + ".*?)```")
		for _, found := range block.FindAllStringSubmatch(readText(t, filepath.Join(repository, page)), -1) {
			text += found[1]
		}
		require.NotEmpty(t, text, page)
		return text
	}
	unpaid, _, _ := strings.Cut(sqlBlock.FindStringSubmatch(readText(t, filepath.Join(repository, "README.md")))[1], "INSERT")
	r := newRuleRepository(t, map[string]string{
		"sinks.sql":   blocks("docs/pager.md", "CREATE") + blocks("docs/rules.md", "CREATE") + unpaid,
		"unpaid.test": blocks("docs/rules.md", "TEST"),
	})
	example, err := filepath.Abs(filepath.Join(repository, "examples", "pager"))
	require.NoError(t, err)
	require.Contains(t, r.run(0, "test", example, "."), "4 tests passed")
}
