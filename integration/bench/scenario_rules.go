package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
)

// afterAllEvents ends every window.
const afterAllEvents = "ADVANCE STREAM events TO '1971-01-01'"

// timeAgainst adds how long a count takes, against a cost that was measured before.
func (t *trial) timeAgainst(s *sequentServer, r result, query string, want int64, base cost) (cost, error) {
	spent, err := t.timeCount(s, query, want)
	if err == nil {
		r.ours, r.theirs = spent.elapsed(), base.elapsed()
		t.add(r)
	}
	return spent, err
}

func keysPerStep(t *trial) error {
	w := t.workload()
	s, err := t.loadedSequent(w, standardColumns)
	if err != nil {
		return err
	}
	plain, want := q1(standardWindow, ""), w.expected(standardWindow, 0).q1
	base, err := t.timeCount(s, plain.countInSequent(), want)
	if err != nil {
		return err
	}
	with := strings.NewReplacer("events a", "events a BY k", "events b", "events b BY k", "events c", "events c BY k", "[k] AND ", "")
	_, err = t.timeAgainst(s, result{work: "Backtest of Q1 written with BY", against: "Q1", target: target{most: 1.2}}, with.Replace(plain.countInSequent()), want, base)
	return err
}

// windowTotal adds up the four aggregates of all windows that are so many minutes long, and start every minute.
func (w workload) windowTotal(minutes int) (total int64) {
	type extremes struct{ low, high int }
	const minute = 60_000
	windows := map[[2]int]extremes{}
	for e := range w.all() {
		total += int64(minutes * (1 + e.v))
		x, seen := windows[[2]int{e.k, e.ts / minute}]
		if !seen {
			x.low = e.v
		}
		windows[[2]int{e.k, e.ts / minute}] = extremes{min(x.low, e.v), max(x.high, e.v)}
	}
	for k := range w.keys {
		for start := 1 - minutes; start <= w.events/minute; start++ {
			whole := extremes{low: values, high: -1}
			for at := start; at < start+minutes; at++ {
				if x, seen := windows[[2]int{k, at}]; seen {
					whole = extremes{min(whole.low, x.low), max(whole.high, x.high)}
				}
			}
			if whole.high >= 0 {
				total += int64(whole.low + whole.high)
			}
		}
	}
	return total
}

func windowsOfKeys(t *trial) error {
	const total, four = "SELECT SUM(n) + SUM(total) + SUM(low) + SUM(high) FROM (%s) AS w", "COUNT(*) AS n, SUM(v) AS total, MIN(v) AS low, MAX(v) AS high"
	ofShape := func(shape string) string {
		return fmt.Sprintf(total, "EVENT events PARTITION BY k WINDOW "+shape+" RETURN "+four)
	}
	w := t.workload()
	c, err := t.newContest(w, standardColumns)
	if err == nil {
		err = c.sequent.exec(afterAllEvents)
	}
	if err != nil {
		return err
	}
	want := w.windowTotal(1)
	tumble, err := t.timeCount(c.sequent, ofShape("TUMBLE 1 MINUTE"), want)
	if err != nil {
		return err
	}
	r := result{work: "Backtest of one-minute TUMBLE windows", ours: tumble.rate(t.Events), against: "DuckDB's GROUP BY", target: target{least: 1}}
	if c.duckDB != nil {
		theirs, err := t.timeCount(c.duckDB, fmt.Sprintf(total, "SELECT "+four+" FROM events GROUP BY k, ts // 60000"), want)
		if err != nil {
			return err
		}
		r.theirs = theirs.rate(t.Events)
	}
	t.add(r)
	r = result{work: "A HOP of 1 hour every minute", against: "that TUMBLE", target: target{most: 3}}
	_, err = t.timeAgainst(c.sequent, r, ofShape("HOP 1 HOUR EVERY 1 MINUTE"), w.windowTotal(60), tumble)
	return err
}

// fill inserts rows, given as the text between their parentheses.
func (s *server) fill(table string, rows []string) error {
	for some := range slices.Chunk(rows, batchRows) {
		if err := s.exec("INSERT INTO " + table + " VALUES (" + strings.Join(some, "), (") + ")"); err != nil {
			return err
		}
	}
	return nil
}

// listOfKeys has a table with every tenth of the first million numbers. Its edits each add or remove one of the workload's keys.
func listOfKeys(t *trial) error {
	const listed, edits = 100_000, 1000
	w := t.workload()
	rows := make([]string, listed)
	for i := range rows {
		rows[i] = fmt.Sprint(10 * i)
	}
	s, err := t.startSequent(createStream("events", standardColumns), "CREATE TABLE steady (k INT PRIMARY KEY)", "CREATE TABLE edited (k INT PRIMARY KEY)")
	for _, table := range []string{"steady", "edited"} {
		if err == nil {
			err = s.fill(table, rows)
		}
		if err == nil {
			err = s.exec(fmt.Sprintf("CREATE PATTERN not_%s AS %s", table, q1(standardWindow, " AND a.k NOT IN (SELECT k FROM "+table+")").sequent))
		}
	}
	if err != nil {
		return err
	}
	// The key k changes sides at the start of the k-th of as many equal stretches.
	stretch := w.events / edits
	for k, insert := range w.insertStatements(stretch) {
		edit := fmt.Sprintf("INSERT INTO edited VALUES (%d)", k)
		if k%10 == 0 {
			edit = fmt.Sprintf("DELETE FROM edited WHERE k = %d", k)
		}
		if err := s.exec(edit, insert); err != nil {
			return err
		}
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	spent, err := t.timeCount(s, q1(standardWindow, "").countInSequent(), w.expected(standardWindow, 0).q1)
	if err != nil {
		return err
	}
	r := result{work: "Backtest of Q1 with NOT IN a table of 100,000 rows", against: "Q1", target: target{most: 1.5}}
	want := w.expectedFrom(standardWindow, 0, func(e event) bool { return e.k%10 != 0 }).q1
	if spent, err = t.timeAgainst(s, r, "SELECT COUNT(*) FROM backtest('not_steady') AS m", want, spent); err != nil {
		return err
	}
	r = result{work: "The same with 1,000 edits of the table along the way", against: "no edits", target: target{most: 1.2}}
	want = w.expectedFrom(standardWindow, 0, func(e event) bool { return (e.k%10 != 0) == (e.ts < e.k*stretch) }).q1
	if _, err = t.timeAgainst(s, r, "SELECT COUNT(*) FROM backtest('not_edited') AS m", want, spent); err != nil {
		return err
	}
	return s.checkRows("not_edited", want)
}

const (
	scatter     = 2654435761
	logsColumns = standardColumns + ", ip VARCHAR(15) AS (INET_NTOA(ts * 2654435761 % 4294967296)), " +
		`command VARCHAR(80) AS (CONCAT('C:/Windows/System32/Tool', v, '.exe --session ', k))`
)

func addressOf(number uint32) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, number)))
}

// randomNetworks returns some of /16 to /28, and how many of the workload's events are in one.
func (w workload) randomNetworks(count int) (rows []string, events int64) {
	const widest, narrowest = 16, 28
	random, all := rand.New(rand.NewPCG(w.seed, 3)), map[netip.Prefix]bool{}
	for range count {
		network := netip.PrefixFrom(addressOf(random.Uint32()), widest+random.IntN(narrowest-widest+1)).Masked()
		rows, all[network] = append(rows, quoteText(network.String())), true
	}
	for ts := range w.events {
		for bits := widest; bits <= narrowest; bits++ {
			if all[netip.PrefixFrom(addressOf(uint32(ts*scatter)), bits).Masked()] {
				events++
				break
			}
		}
	}
	return rows, events
}

func longLists(t *trial) error {
	const few, networks, patterns = 5, 50_000, 200
	w := t.workload()
	s, err := t.loadedSequent(w, logsColumns)
	if err != nil {
		return err
	}
	inNetworks := func(count int) (cost, error) {
		table := fmt.Sprint("nets", count)
		rows, want := w.randomNetworks(count)
		if err := cmp.Or(s.exec("CREATE TABLE "+table+" (net VARCHAR(18))"), s.fill(table, rows)); err != nil {
			return cost{}, err
		}
		return t.timeCount(s, query{sequent: "EVENT events WHERE EXISTS (SELECT 1 FROM " + table + " WHERE CIDR_MATCH(ip, net))"}.countInSequent(), want)
	}
	fitting := func(count int) (cost, error) {
		var list string
		var want int64
		for v := range count {
			list += fmt.Sprintf(", '*/system32/tool%d.exe *'", v)
		}
		for e := range w.all() {
			if e.v < count {
				want++
			}
		}
		return t.timeCount(s, query{sequent: "EVENT events WHERE WILDCARD(command" + list + ")"}.countInSequent(), want)
	}
	for _, list := range []struct {
		work    string
		many    int
		measure func(count int) (cost, error)
	}{{"CIDR_MATCH against a table of 50,000 networks", networks, inNetworks}, {"WILDCARD with 200 patterns", patterns, fitting}} {
		short, err := list.measure(few)
		if err != nil {
			return err
		}
		long, err := list.measure(list.many)
		if err != nil {
			return err
		}
		t.add(result{work: list.work, ours: long.elapsed(), against: "5", theirs: short.elapsed(), target: target{most: 3}})
	}
	return nil
}
