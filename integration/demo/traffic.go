package demo

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// beat is how often each actor acts.
const beat = 250 * time.Millisecond

// actor returns the INSERTs of one beat. Each stages an incident early on, so
// that the first matches come within seconds, and then at random.
type actor func(beat int) []string

// logins has accounts that mostly get their password right, and one now and then that is being guessed.
func logins() actor {
	const insert = "INSERT INTO logins VALUES ('user%d', '%s.%d', %t)"
	victim, guesses := 0, 0
	return func(beat int) []string {
		inserts := []string{fmt.Sprintf(insert, 1+rand.IntN(99), "192.0.2", 1+rand.IntN(200), rand.IntN(10) > 0)}
		if guesses == 0 && (beat == 0 || rand.IntN(40) == 0) {
			victim, guesses = 100+rand.IntN(50), 4+rand.IntN(4)
		}
		if guesses > 0 {
			guesses--
			inserts = append(inserts, fmt.Sprintf(insert, victim, "203.0.113", victim, guesses == 0))
		}
		return inserts
	}
}

// shop has an item taken at each beat, which passes the checkout and then the door.
func shop() actor {
	const toCheckout, toDoor = 6, 10
	products := []string{"razor blades", "coffee", "headphones", "olive oil", "batteries", "perfume"}
	return func(beat int) []string {
		inserts := []string{fmt.Sprintf("INSERT INTO shelf VALUES (%d, '%s')", 1000+beat, products[rand.IntN(len(products))])}
		if beat > toCheckout && rand.IntN(45) > 0 {
			inserts = append(inserts, fmt.Sprintf("INSERT INTO checkout VALUES (%d)", 1000+beat-toCheckout))
		}
		if beat >= toDoor {
			inserts = append(inserts, fmt.Sprintf("INSERT INTO door VALUES (%d)", 1000+beat-toDoor))
		}
		return inserts
	}
}

// market has prices a little above 10 that dip below it for a second.
func market() actor {
	symbols := []string{"AAA", "BBB", "CCC"}
	dipEnds := make([]int, len(symbols))
	return func(beat int) (inserts []string) {
		for i, symbol := range symbols {
			if beat == 30 && i == 0 || beat > 30 && rand.IntN(120) == 0 {
				dipEnds[i] = beat + 4
			}
			bid := 10.1 + 0.6*rand.Float64()
			if beat < dipEnds[i] {
				bid -= 0.8
			}
			inserts = append(inserts, fmt.Sprintf("INSERT INTO quotes VALUES ('%s', %.2f, %.2f)", symbol, bid, bid+0.05))
		}
		return inserts
	}
}

// sensors report once a second, but for an outage now and then.
func sensors() actor {
	names := []string{"freezer-1", "freezer-2", "freezer-3", "freezer-4"}
	outageEnds := make([]int, len(names))
	return func(beat int) []string {
		i := beat % len(names)
		if beat < outageEnds[i] {
			return nil
		}
		if beat == 5 || rand.IntN(50) == 0 {
			outageEnds[i] = beat + 24
		}
		return []string{fmt.Sprintf("INSERT INTO readings VALUES ('%s', %.1f)", names[i], -18+rand.NormFloat64()/2)}
	}
}
