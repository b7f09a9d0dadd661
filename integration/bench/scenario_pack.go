package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const (
	packRules   = 200
	packColumns = "ts BIGINT, image VARCHAR(200), command VARCHAR(500), details JSON"
)

// word returns one of a vocabulary, of four to nine letters.
func word(number int) string {
	r := rand.New(rand.NewPCG(uint64(number), 5))
	letters := make([]byte, 4+r.IntN(6))
	for i := range letters {
		letters[i] = byte('a' + r.IntN(26))
	}
	return string(letters)
}

// Events have common words, and now and then one of the rare ones that rules look for.
const commonWords, rareWords = 2000, 300

func rare(r *rand.Rand) string { return word(commonWords + r.IntN(rareWords)) }

func (t *trial) processesFile(rows int) (string, error) {
	r := rand.New(rand.NewPCG(t.Seed, 6))
	vocabulary := make([]string, commonWords+rareWords)
	for i := range vocabulary {
		vocabulary[i] = word(i)
	}
	some := func() string {
		if r.IntN(100) == 0 {
			return vocabulary[commonWords+r.IntN(rareWords)]
		}
		return vocabulary[r.IntN(commonWords)]
	}
	return t.linesFile("processes.tsv", rows, func(out []byte, row int) []byte {
		image := fmt.Sprintf("/usr/%s/%s.exe", some(), some())
		out = fmt.Appendf(out, "%d\t%s\t%s --%s %s -%s /tmp/%s/%s.%s\t", row, image, image, some(), some(), some(), some(), some(), some())
		return fmt.Appendf(out, `{"pid": %d, "port": %d, "user": "%s", "action": "a%d", "parent": {"name": "%s"}}`, r.IntN(65536), r.IntN(1000), some(), r.IntN(5), some())
	})
}

// packConditions mean the same to DuckDB.
func packConditions(seed uint64) []string {
	r := rand.New(rand.NewPCG(seed, 7))
	field := func(path string) string { return "(details->>'$." + path + "')" }
	conditions := make([]string, packRules)
	for i := range conditions {
		switch i % 4 {
		case 0:
			conditions[i] = fmt.Sprintf("command LIKE '%%%s%%' AND (%s = 'a%d' OR image LIKE '%%/%s.exe')", rare(r), field("action"), r.IntN(5), rare(r))
		case 1:
			conditions[i] = fmt.Sprintf("image LIKE '%%/%s.exe' OR command LIKE '%%--%s %%/tmp/%%' OR command LIKE '%%.%s'", rare(r), rare(r), rare(r))
		case 2:
			conditions[i] = fmt.Sprintf("%s IN ('%s', '%s') AND command LIKE '%%/tmp/%%' AND %s = 'a%d'", field("parent.name"), rare(r), rare(r), field("action"), r.IntN(5))
		default:
			conditions[i] = fmt.Sprintf("(%s LIKE '%s%%' OR command LIKE '%% -_%s%%') AND %s <> 'a0'", field("user"), rare(r), rare(r)[1:], field("action"))
		}
	}
	return conditions
}

// rulePack uses a quarter of the usual number of events.
func rulePack(t *trial) error {
	rows, conditions := t.Events/4, packConditions(t.Seed)
	file, err := t.processesFile(rows)
	if err != nil {
		return err
	}
	few, _, err := t.loadUnderRules(file, conditions[:packRules/10])
	if err != nil {
		return err
	}
	all, matches, err := t.loadUnderRules(file, conditions)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("LOAD DATA, %d live rules on LIKE and JSON (%d matches)", packRules, matches)
	r := result{work: work, ours: all.cpuRate(rows), against: "DuckDB, one pass", target: target{least: 3}}
	if t.DuckDB != "" {
		theirs, err := t.onePass(file, conditions, matches)
		if r.theirs = theirs.cpuRate(rows); err != nil {
			return err
		}
	}
	t.add(r)
	t.add(result{work: "The same", ours: all.cpuTime(), against: "a tenth of the rules", theirs: few.cpuTime()})
	return nil
}

func (t *trial) loadUnderRules(file string, conditions []string) (spent cost, matches int64, err error) {
	defer t.stopAll()
	statements := []string{createStream("processes", packColumns)}
	for i, condition := range conditions {
		statements = append(statements, fmt.Sprintf("CREATE PATTERN rule%d AS EVENT processes WHERE %s", i, condition))
	}
	s, err := t.startSequent(statements...)
	if err != nil {
		return spent, 0, err
	}
	mysql.RegisterLocalFile(file)
	defer mysql.DeregisterLocalFile(file)
	spent, err = s.timeIngest(func(s *server) error {
		return s.exec("LOAD DATA LOCAL INFILE " + quoteText(file) + " INTO TABLE processes")
	})
	matches, _, failure := s.progress()
	return spent, matches, cmp.Or(err, failure)
}

func (t *trial) onePass(file string, conditions []string, want int64) (cost, error) {
	d, err := t.startDuckDB()
	if err != nil {
		return cost{}, err
	}
	load := fmt.Sprintf(`CREATE TABLE processes (%s); COPY processes FROM '%s' (HEADER false, AUTO_DETECT false, DELIMITER '\t', QUOTE '')`,
		packColumns, strings.ReplaceAll(file, "'", "''"))
	if err := d.run(load, func([]byte) {}); err != nil {
		return cost{}, err
	}
	// DuckDB would read a path anew for each rule.
	paths, columns, counts := []string{"action", "parent.name", "user"}, "", make([]string, len(conditions))
	var named []string
	for i, path := range paths {
		columns += fmt.Sprintf(", details->>'$.%s' AS field%d", path, i)
		named = append(named, "(details->>'$."+path+"')", fmt.Sprint("field", i))
	}
	for i, condition := range conditions {
		counts[i] = "count_if(" + strings.NewReplacer(named...).Replace(condition) + ")"
	}
	return t.timeCount(d, "SELECT "+strings.Join(counts, " + ")+" FROM (SELECT image, command"+columns+" FROM processes)", want)
}
