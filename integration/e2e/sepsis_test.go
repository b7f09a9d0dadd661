package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// sepsisLog is "Sepsis Cases - Event Log" by F. Mannhardt (4TU.ResearchData), which is not part of the project.
const sepsisLog = "../../../shared/data/sepsis.csv"

func TestSepsisLogThroughTheMariaDBClient(t *testing.T) {
	if _, err := os.Stat(sepsisLog); err != nil {
		t.Skip("the sepsis log is not beside the checkout")
	}
	t.Parallel()
	const (
		conditions = ` WHERE [patient] AND t.activity = 'ER Sepsis Triage' AND a.activity = 'IV Antibiotics' WITHIN 1 HOUR`
		treated    = `EVENT SEQ(visits t, visits a)` + conditions + ` STRATEGY skip_till_next_match`
		untreated  = `EVENT SEQ(visits t, !(visits a))` + conditions
	)
	script := fmt.Sprintf(`CREATE STREAM visits (patient VARCHAR(8), activity VARCHAR(32), ts DATETIME) TIME ts KEY patient;
		CREATE PATTERN treated_before AS %[1]s;
		CREATE PATTERN untreated_before AS %[2]s;
		LOAD DATA LOCAL INFILE '%[3]s' INTO TABLE visits FIELDS TERMINATED BY ';' IGNORE 1 LINES (patient, activity, ts%[4]s);
		CREATE PATTERN treated_after AS %[1]s;
		CREATE PATTERN untreated_after AS %[2]s;
		SELECT (SELECT COUNT(*) FROM (%[1]s) m), (SELECT COUNT(*) FROM (%[2]s) m);
		SELECT (SELECT COUNT(*) FROM treated_before), (SELECT COUNT(*) FROM untreated_before);
		SELECT (SELECT COUNT(*) FROM treated_after), (SELECT COUNT(*) FROM untreated_after);
		SELECT SUM(1000) FROM visits;`,
		treated, untreated, sepsisLog, strings.Repeat(", @unused", 31))
	host, port, err := net.SplitHostPort(servertest.Start(t).Addr())
	require.NoError(t, err)
	client := exec.Command(servertest.Program(t, "mariadb"), "--no-defaults", "--local-infile", "-N", "-h", host, "-P", port, "-u", "root", "sequent")
	client.Stdin = strings.NewReader(script)
	printed, err := client.CombinedOutput()
	require.NoError(t, err, "%s", printed)
	require.Equal(t, strings.Repeat("342\t707\n", 3)+"15214000\n", string(printed))
}
