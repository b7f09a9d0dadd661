package main

import (
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	topic      = "events"
	partitions = 4
)

// kafkaSource reads a backlog of JSON records, partitioned by key, from a broker in this process.
func kafkaSource(t *trial) error {
	inserts, err := t.ownInsertRate()
	if err != nil {
		return err
	}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))
	if err != nil {
		return err
	}
	defer cluster.Close()
	w, broker := t.workload(), cluster.ListenAddrs()[0]
	if err := t.produce(broker, w); err != nil {
		return err
	}
	s, err := t.liveSequent("")
	if err != nil {
		return err
	}
	defer t.stopAll()
	want := w.expected(standardWindow, 0)
	spent, err := s.timed(func() error {
		if err := s.exec(fmt.Sprintf("CREATE SOURCE feed INTO events FROM KAFKA (brokers = '%s', topic = '%s')", broker, topic)); err != nil {
			return err
		}
		return t.poll("the source to store every record, and all their matches", func() (bool, error) {
			matches, _, err := s.progress()
			if err != nil || matches < want.q1+want.q2 {
				return false, err
			}
			stored, err := s.count("SELECT COUNT(*) FROM events")
			return stored >= int64(w.events), err
		})
	})
	if err != nil {
		return err
	}
	if err := s.checkLive(w); err != nil {
		return err
	}
	t.add(result{
		work: fmt.Sprintf("Kafka source, %d partitions, Q1 and Q2 live", partitions), ours: spent.rate(w.events),
		against: "own 1000-row INSERTs", theirs: inserts, target: target{least: 0.5},
	})
	return nil
}

func (t *trial) produce(broker string, w workload) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic))
	if err != nil {
		return err
	}
	defer client.Close()
	var batch []*kgo.Record
	for e := range w.all() {
		batch = append(batch, &kgo.Record{Key: []byte(strconv.Itoa(e.k)), Value: e.appendJSON(nil)})
		if len(batch) == 10*batchRows || e.ts == w.events-1 {
			if err := client.ProduceSync(t.ctx, batch...).FirstErr(); err != nil {
				return err
			}
			batch = nil
		}
	}
	return nil
}
