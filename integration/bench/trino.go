package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// trino is a single node with its tables in memory.
type trino struct {
	*child
	trial *trial
	url   string
}

func trinoVersion(_ context.Context, home string) (string, error) {
	if home == "" {
		return "", errors.New("TRINO_HOME is not set")
	}
	jars, _ := filepath.Glob(filepath.Join(home, "lib", "*trino-main-*.jar"))
	if len(jars) == 0 {
		return "", fmt.Errorf("%s has no lib/trino-main jar", home)
	}
	_, version, _ := strings.Cut(filepath.Base(jars[0]), "trino-main-")
	_, err := exec.LookPath("java")
	return strings.TrimSuffix(version, ".jar"), err
}

func (t *trial) startTrino() (*trino, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	dir, url := filepath.Join(t.scratch, "trino"), "http://"+address.String()
	config := fmt.Sprintf("node.environment=bench\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"+
		"http-server.http.port=%d\nhttp-server.log.enabled=false\ndiscovery.uri=%s\n", address.Port, url)
	err = errors.Join(
		os.MkdirAll(filepath.Join(dir, "etc", "catalog"), 0o700),
		os.MkdirAll(filepath.Join(dir, "plugin"), 0o700),
		os.Symlink(filepath.Join(t.Trino, "plugin", "memory"), filepath.Join(dir, "plugin", "memory")),
		os.WriteFile(filepath.Join(dir, "etc", "config.properties"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(dir, "etc", "catalog", "memory.properties"), []byte("connector.name=memory\nmemory.max-data-per-node=2GB\n"), 0o600))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(t.ctx, "java", "-Xmx6g", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties",
		"-cp", filepath.Join(t.Trino, "lib", "*"), "io.trino.server.TrinoServer")
	cmd.Dir = dir
	c, err := t.start(cmd)
	if err != nil {
		return nil, err
	}
	s := &trino{c, t, url}
	return s, t.poll("Trino to start", func() (bool, error) {
		select {
		case <-c.exited:
			return false, c.failure(errors.New("it ended"))
		default:
			_, err := s.count("CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one")
			return err == nil, nil
		}
	})
}

// load sends the workload as long strings, since Trino is slow to plan long lists of values.
func (s *trino) load(w workload) error {
	const longestStatement = 900_000
	if _, err := s.count("CREATE TABLE events (" + standardColumns + ")"); err != nil {
		return err
	}
	var rows []byte
	for e := range w.all() {
		rows = append(w.appendRow(rows, e, ""), ';')
		if len(rows) < longestStatement && e.ts < w.events-1 {
			continue
		}
		_, err := s.count(`INSERT INTO events SELECT CAST(f[1] AS BIGINT), f[2], CAST(f[3] AS INT), CAST(f[4] AS INT)
			FROM (SELECT split(line, ',') AS f FROM UNNEST(split('` + string(rows[:len(rows)-1]) + `', ';')) AS t (line))`)
		if err != nil {
			return err
		}
		rows = rows[:0]
	}
	return nil
}

// trinoPage is one reply of Trino's client protocol.
type trinoPage struct {
	NextURI string
	Data    [][]any
	Error   *struct{ Message string }
}

// count returns the statement's last value, if that is a number.
func (s *trino) count(statement string) (count int64, err error) {
	page, err := s.ask(http.MethodPost, s.url+"/v1/statement", statement)
	for ; err == nil; page, err = s.ask(http.MethodGet, page.NextURI, "") {
		if page.Error != nil {
			return 0, errors.New("Trino: " + page.Error.Message)
		}
		for _, row := range page.Data {
			number, _ := row[0].(float64)
			count = int64(number)
		}
		if page.NextURI == "" {
			break
		}
	}
	return count, err
}

func (s *trino) ask(method, url, body string) (page trinoPage, err error) {
	request, err := http.NewRequestWithContext(s.trial.ctx, method, url, strings.NewReader(body))
	if err != nil {
		return page, err
	}
	request.Header = http.Header{"X-Trino-User": {"bench"}, "X-Trino-Catalog": {"memory"}, "X-Trino-Schema": {"default"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return page, errors.New("Trino: " + response.Status)
	}
	return page, json.NewDecoder(response.Body).Decode(&page)
}
