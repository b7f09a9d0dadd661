package main

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// eventInterval gives 1,000 events a second.
const eventInterval = time.Millisecond

// subscriberLatency sends E0, E1, E2 for one new key after another, so that every third INSERT
// completes a match of Q1. The INSERT alone is timed first, on a stream that nothing reads.
func subscriberLatency(t *trial) error {
	matches := int(t.LatencyFor/eventInterval) / 3
	s, err := t.startSequent(createStream("unread", standardColumns), createStream("events", standardColumns))
	if err != nil {
		return err
	}
	var alone, delivered []time.Duration
	aloneCost, err := s.timed(func() (err error) {
		_, alone, err = s.insertSteadily("unread", 3*matches)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.exec("CREATE PATTERN q1 AS " + q1(standardWindow, "").sequent + " RETURN c.k AS k"); err != nil {
		return err
	}
	spent, err := s.timed(func() (err error) {
		delivered, err = s.timeDeliveries(matches)
		return err
	})
	if err != nil {
		return err
	}
	for _, p := range []struct {
		percent int
		goal    target
	}{{99, target{most: 3}}, {50, target{}}} {
		t.add(result{
			work:    fmt.Sprintf("INSERT to subscriber's row, p%d, at %s", p.percent, spent.rate(3*matches)),
			ours:    cost{percentile(delivered, p.percent), spent.cpu}.elapsed(),
			against: "the INSERT alone", theirs: cost{percentile(alone, p.percent), aloneCost.cpu}.elapsed(), target: p.goal,
		})
	}
	return nil
}

// insertSteadily gives when each INSERT was sent, and how long its answer took.
func (s *sequentServer) insertSteadily(stream string, events int) (sent []time.Time, took []time.Duration, err error) {
	start := time.Now()
	for i := range events {
		statement := fmt.Sprintf("INSERT INTO %s VALUES (%d,'E%d',%d,0)", stream, i, i%3, i/3)
		time.Sleep(time.Until(start.Add(time.Duration(i) * eventInterval)))
		now := time.Now()
		if err := s.exec(statement); err != nil {
			return nil, nil, err
		}
		sent, took = append(sent, now), append(took, time.Since(now))
	}
	return sent, took, nil
}

// timeDeliveries gives, for each match, the time from sending its last event to reading its row.
func (s *sequentServer) timeDeliveries(matches int) ([]time.Duration, error) {
	group, ctx := errgroup.WithContext(s.trial.ctx)
	subscribe := fmt.Sprintf("SUBSCRIBE q1 AFTER 0 LIMIT %d", matches)
	rows, err := s.db.QueryContext(ctx, subscribe)
	if err != nil {
		return nil, s.refusal(subscribe, err)
	}
	defer rows.Close()
	var key int64
	fields, err := scanByName(rows, map[string]any{"k": &key})
	if err != nil {
		return nil, err
	}
	var sent, received []time.Time
	group.Go(func() (err error) {
		sent, _, err = s.insertSteadily("events", 3*matches)
		return err
	})
	group.Go(func() error {
		for rows.Next() {
			received = append(received, time.Now())
			if err := rows.Scan(fields...); err != nil {
				return err
			}
			if err := agree("the key of the subscriber's next row", key, int64(len(received)-1)); err != nil {
				return err
			}
		}
		if err := rows.Err(); err != nil {
			return err
		}
		return agree("the subscriber", int64(len(received)), int64(matches))
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	delays := make([]time.Duration, matches)
	for i := range delays {
		delays[i] = received[i].Sub(sent[3*i+2])
	}
	return delays, nil
}

// percentile is by nearest rank.
func percentile(samples []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)*percent+99)/100-1]
}
