package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// serverWithSecrets has a user, ann, who may use the stream open and read the pattern alerts, but not its stream.
func serverWithSecrets(t *testing.T) (server *servertest.Server, root, ann *servertest.Client) {
	t.Parallel()
	server = servertest.Start(t)
	root = server.Connect()
	root.Script(`CREATE STREAM open (v INT);
		CREATE STREAM secret (hidden_column INT);
		CREATE PATTERN alerts AS EVENT secret RETURN 1 AS one;
		CREATE PATTERN secret_pattern AS EVENT secret WHEN hidden_column > 0 DURING LAST 1 SECOND;
		CREATE VIEW leak AS SELECT COUNT(*) AS n FROM (EVENT secret) m;
		CREATE VIEW secret_view AS SELECT * FROM secret;
		CREATE DATABASE own;
		INSERT INTO secret VALUES (1);
		CREATE USER ann IDENTIFIED BY 'pass';
		GRANT SELECT, INSERT ON sequent.open TO ann;
		GRANT SELECT ON sequent.alerts TO ann;
		GRANT SELECT ON sequent.leak TO ann;
		GRANT ALL ON own.* TO ann WITH GRANT OPTION;`)
	return server, root, server.Connect(servertest.As("ann", "pass"))
}

func assertDenied(t *testing.T, c *servertest.Client, statements string) {
	t.Helper()
	for statement := range strings.Lines(statements) {
		if statement = strings.TrimSpace(statement); statement != "" {
			_, err := c.Try(t.Context(), statement)
			var refusal *mysql.MySQLError
			if assert.ErrorAs(t, err, &refusal, statement) {
				assert.Contains(t, []uint16{1044, 1095, 1142, 1227}, refusal.Number, "%s: %s", statement, refusal.Message)
			}
		}
	}
}

func TestEveryStatementChecksPrivileges(t *testing.T) {
	_, root, ann := serverWithSecrets(t)
	assertDenied(t, ann, `
		SELECT * FROM secret
		SELECT COUNT(*) FROM secret_pattern
		SELECT * FROM leak
		SELECT COUNT_DURING(TRUE, 1 HOUR) FROM secret
		DESCRIBE secret
		EVENT secret
		EVENT no_such_stream
		EVENT SEQ(open a, !(secret b)) WITHIN 1 SECOND
		EVENT ANY(open, secret) a
		EVENT alerts
		BACKTEST alerts
		EVALUATE secret_pattern
		SELECT * FROM (EVENT secret) m
		SELECT COUNT(*) FROM secret MATCH_RECOGNIZE (PATTERN (a))
		SELECT COUNT(*) FROM open MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS v IN (SELECT hidden_column FROM secret))
		BACKTEST SELECT * FROM (SELECT * FROM secret) MATCH_RECOGNIZE (PATTERN (a))
		CREATE PATTERN own.new AS SELECT * FROM sequent.alerts MATCH_RECOGNIZE (PATTERN (a))
		SELECT * FROM backtest('alerts')
		SELECT * FROM evaluate('secret_pattern')
		SELECT * FROM timeline('secret_pattern', 1)
		SELECT * FROM pending('alerts')
		SELECT * FROM match_timeline('alerts', 1)
		SUBSCRIBE secret_pattern
		SUBSCRIBE EVENT secret
		SUBSCRIBE alerts WHERE one IN (SELECT hidden_column FROM secret)
		EXPLAIN alerts
		EXPLAIN ANALYZE EVENT secret
		EXPLAIN MISS alerts FOR 1
		DESCRIBE EVENT secret
		SHOW CREATE STREAM secret
		SHOW CREATE PATTERN secret_pattern
		SHOW CREATE TABLE secret
		SHOW LATE EVENTS FOR alerts
		CREATE STREAM new (v INT)
		TYPE new(v)
		CREATE PATTERN new AS EVENT open
		CREATE PATTERN own.new AS EVENT sequent.secret
		CREATE PATTERN own.new AS EVENT sequent.alerts
		CREATE OR REPLACE PATTERN alerts AS EVENT open RETURN 1 AS one
		ALTER STREAM open RETENTION 1 SECOND
		ALTER PATTERN alerts PAUSE
		ADVANCE STREAM secret TO '2020-01-01'
		DROP STREAM open
		DROP PATTERN IF EXISTS alerts
		DROP TABLE open
		DROP VIEW leak
		INSERT INTO secret VALUES (1)
		INSERT INTO open SELECT hidden_column FROM secret
		INSERT INTO open VALUES ((SELECT hidden_column FROM secret))
		LOAD DATA LOCAL INFILE 'x' INTO TABLE secret
		DELETE FROM open
		TRUNCATE open
		SET GLOBAL max_connections = 1
		SET @@global.local_infile = 0
		CREATE USER bob
		SHOW GRANTS FOR root@localhost
		SELECT * FROM mysql.user
		KILL QUERY `+root.Value("SELECT CONNECTION_ID()"))

	ann.Script(`INSERT INTO open VALUES (1);
		CREATE PATTERN own.mine AS EVENT sequent.open;
		SET SESSION sql_select_limit = 100;`)
	require.Len(t, ann.Lines("EVENT open"), 1)
	require.Equal(t, "1", ann.Value("SELECT one FROM alerts"))
	require.Len(t, ann.Lines("SUBSCRIBE alerts AFTER 0 LIMIT 1"), 1)
	require.Contains(t, strings.Join(ann.Lines("SHOW GRANTS FOR CURRENT_USER()"), "\n"), "`alerts`")
}

// TestPrivilegesOnOneDatabaseStayThere covers what go-mysql-server alone would allow.
func TestPrivilegesOnOneDatabaseStayThere(t *testing.T) {
	_, root, ann := serverWithSecrets(t)
	root.Exec("CREATE USER ann@elsewhere")
	root.Exec("GRANT DELETE ON sequent.secret TO ann")
	ann.Exec("USE own")
	assertDenied(t, ann, `
		DROP DATABASE sequent
		CREATE DATABASE another
		GRANT SELECT ON *.* TO ann
		GRANT SELECT ON sequent.secret TO ann
		ALTER USER ann@elsewhere IDENTIFIED BY 'mine'
		WITH user AS (SELECT * FROM mysql.user) SELECT * FROM user
		WITH secret AS (SELECT * FROM sequent.secret) SELECT * FROM secret
		WITH secret AS (SELECT * FROM sequent.secret) SELECT 1 WHERE EXISTS (SELECT * FROM secret)
		WITH secret AS (SELECT 1) INSERT INTO sequent.secret VALUES (1)
		DELETE FROM sequent.secret WHERE hidden_column = 1
		ANALYZE TABLE sequent.secret
		SET @x = (SELECT hidden_column FROM sequent.secret)
		CREATE VIEW mine AS SELECT * FROM sequent.secret`)
	ann.Exec("ALTER USER ann IDENTIFIED BY 'new'")
}

func TestViewsAndQueriesNeedNoCurrentDatabase(t *testing.T) {
	server, root, _ := serverWithSecrets(t)
	root.Script(`CREATE VIEW plain AS SELECT COUNT(*) AS n FROM open;
		GRANT SELECT ON sequent.plain TO ann;`)
	ann := server.Connect(servertest.As("ann", "pass"), servertest.In(""))
	require.Equal(t, "0", ann.Value("SELECT n FROM sequent.plain"))
	require.Equal(t, "0", ann.Value("SELECT COUNT(*) FROM (EVENT sequent.open) m"))
	require.EqualValues(t, 1046, server.Connect(servertest.In("")).Error("SELECT * FROM open").Number)
	assertDenied(t, ann, "SELECT n FROM sequent.leak")
}

func TestListingsHideWhatAUserMayNotSee(t *testing.T) {
	server, root, ann := serverWithSecrets(t)
	root.Exec("GRANT PROCESS ON *.* TO ann")
	listings := []string{"SHOW STREAMS", "SHOW PATTERNS", "SHOW FULL TABLES", "SHOW TABLE STATUS"}
	for _, view := range ann.Lines("SHOW TABLES FROM information_schema") {
		listings = append(listings, "SELECT * FROM information_schema.`"+view+"`")
	}
	for _, listing := range listings {
		result, err := ann.Try(t.Context(), listing)
		assert.NoError(t, err, listing)
		assert.NotRegexp(t, "secret_|hidden_column|\\| secret \\|", strings.Join(result.Lines(), "\n"), listing)
	}
	require.Equal(t, []string{"open"}, ann.Query("SHOW STREAMS").Only("name").Lines())

	subscribe(t, server.Connect(), "SUBSCRIBE EVENT open WHERE 'password' <> 'hunter2'")
	require.Contains(t, ann.Lines("SELECT info FROM information_schema.processlist"), "SUBSCRIBE EVENT open WHERE 'password ...")
	root.Exec("REVOKE PROCESS ON *.* FROM ann")
	require.Equal(t, []string{"ann"}, ann.Lines("SELECT user FROM information_schema.processlist"))
	require.Len(t, ann.Lines("SHOW PROCESSLIST"), 1)
}

// A grant outlives what it names, and gets its user past the check of privileges.
func TestHintsNameOnlyWhatAUserMaySee(t *testing.T) {
	_, root, ann := serverWithSecrets(t)
	root.Script(`CREATE STREAM secre (v INT);
		CREATE STREAM secret_patter (v INT);
		GRANT ALL ON sequent.secre TO ann;
		GRANT ALL ON sequent.secret_patter TO ann;
		DROP STREAM secre;
		DROP STREAM secret_patter;`)
	for _, statement := range []string{
		"EVENT secre",
		"EXPLAIN EVENT secre",
		"SUBSCRIBE EVENT secre",
		"SELECT * FROM secre",
		"SELECT * FROM (EVENT secre) m",
		"SELECT (SELECT COUNT(*) FROM backtest('EVENT secre'))",
		"CREATE VIEW own.v AS SELECT * FROM (EVENT sequent.secre) m",
		"CREATE PATTERN own.p AS EVENT sequent.secre",
		"SHOW CREATE STREAM secre",
		"DROP STREAM secre",
		"ALTER PATTERN secret_patter PAUSE",
		"SUBSCRIBE secret_patter",
	} {
		assert.Contains(t, root.Error(statement).Message, "did you mean secret", statement)
		refusal := ann.Error(statement)
		assert.EqualValues(t, 1146, refusal.Number, "%s: %s", statement, refusal.Message)
		assert.NotRegexp(t, `secret\b|secret_pattern`, refusal.Message, statement)
	}
}

func TestRevokingEndsASubscription(t *testing.T) {
	_, root, ann := serverWithSecrets(t)
	open := subscribe(t, ann, "SUBSCRIBE alerts")
	root.Exec("REVOKE SELECT ON sequent.alerts FROM ann")
	root.Exec("INSERT INTO secret VALUES (2)")
	require.EqualValues(t, 1142, open.end())
}

func TestSQLCannotTouchTheServersFiles(t *testing.T) {
	_, root, _ := serverWithSecrets(t)
	existing, fresh := filepath.Join(t.TempDir(), "existing"), filepath.Join(t.TempDir(), "fresh")
	require.NoError(t, os.WriteFile(existing, []byte("1\n"), 0o600))
	for _, statement := range []string{
		"SELECT LOAD_FILE('" + existing + "')",
		"LOAD DATA INFILE '" + existing + "' INTO TABLE open",
		"SELECT 1 INTO OUTFILE '" + fresh + "'",
		"SELECT 1 INTO DUMPFILE '" + fresh + "'",
	} {
		assert.EqualValues(t, 1290, root.Error(statement).Number, statement)
	}
	require.Contains(t, root.Error("EVENT open RETURN LOAD_FILE('"+existing+"') AS f").Message, "LOAD_FILE")
	require.NoFileExists(t, fresh)
}

func TestDefinitionsAndAccountsOutliveARestart(t *testing.T) {
	server, _, _ := serverWithSecrets(t)
	server.Restart()
	ann := server.Connect(servertest.As("ann", "pass"))
	require.Equal(t, "1", ann.Value("SELECT COUNT(*) FROM alerts"))
	assertDenied(t, ann, "EVENT secret")
	require.Equal(t, "1", server.Connect(servertest.In("own")).Value("SELECT n FROM sequent.leak"))
	_, err := servertest.Dial(t, server.Addr(), servertest.As("ann", "wrong"))
	require.ErrorIs(t, err, &mysql.MySQLError{Number: 1045})
}

func TestRootNeedsAPasswordBeyondLoopback(t *testing.T) {
	t.Parallel()
	const elsewhere = "192.0.2.1" // only claimed by in-process connections
	for _, config := range []instance.Config{{Listen: ":0"}, {Listen: "127.0.0.1:0", HTTP: "0.0.0.0:0"}} {
		config.Data = os.DevNull // cannot be opened, so nothing is bound even if the check fails
		_, err := instance.Start(config)
		require.ErrorContains(t, err, "root password")
	}
	server := servertest.Start(t)
	require.Equal(t, "1", server.Connect(from(server, "127.0.0.1")).Value("SELECT ?", 1))
	_, err := servertest.Dial(t, server.Addr(), from(server, elsewhere))
	require.ErrorIs(t, err, &mysql.MySQLError{Number: 1045})

	server.Config.RootPassword = "long and secret"
	server.Restart()
	require.Equal(t, "root@%", server.Connect(from(server, elsewhere)).Value("SELECT CURRENT_USER()"))
	server.Config.RootPassword = ""
	server.Restart()
	_, err = servertest.Dial(t, server.Addr())
	require.ErrorIs(t, err, &mysql.MySQLError{Number: 1045})
}

func TestAReplacedVersionIsExplainedOnlyToItsReaders(t *testing.T) {
	_, root, ann := serverWithSecrets(t)
	root.Exec("CREATE OR REPLACE PATTERN alerts AS EVENT open RETURN 1 AS one")
	const events = "SELECT event FROM match_timeline('alerts', 1) AS t"
	require.Contains(t, root.Value(events), "hidden_column")
	require.Equal(t, "NULL", ann.Value(events))
	require.NotContains(t, strings.Join(ann.Lines("EXPLAIN MISS alerts FOR 1"), "\n"), "hidden_column")
}
