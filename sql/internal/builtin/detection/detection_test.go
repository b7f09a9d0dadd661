package detection

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/functions"
)

func randomText(random *rand.Rand, letters []string, longest int) (text string) {
	for range random.IntN(longest + 1) {
		text += letters[random.IntN(len(letters))]
	}
	return text
}

func allOf(list List, text string) (numbers []int) {
	list.Any(&functions.Frame{}, text, func(number int) bool {
		numbers = append(numbers, number)
		return false
	})
	slices.Sort(numbers)
	return numbers
}

func TestPatternsEqualRegularExpressionsAsTheyAreAdded(t *testing.T) {
	random, list := rand.New(rand.NewPCG(1, 1)), &patterns{}
	var models []*regexp.Regexp
	for range 300 {
		pattern := randomText(random, []string{"a", "a", "B", "é", "*", "*", "?", "ab"}, 6)
		list.Add(pattern)
		models = append(models, regexp.MustCompile("(?is)^"+strings.NewReplacer("*", ".*", "?", ".").Replace(pattern)+"$"))
		for range 10 {
			text := randomText(random, []string{"a", "A", "b", "É", "\n"}, 9)
			var want []int
			for number, model := range models {
				if model.MatchString(text) {
					want = append(want, number)
				}
			}
			require.Equal(t, want, allOf(list, text), "%q among %q", text, list.all)
		}
	}
}

func TestNetworksGiveAllThatHoldAnAddress(t *testing.T) {
	random, list := rand.New(rand.NewPCG(1, 2)), &networks{}
	address := func() string { return fmt.Sprintf("10.%d.%d.%d", random.IntN(4), random.IntN(4), random.IntN(4)) }
	var models []netip.Prefix
	for range 300 {
		network := fmt.Sprintf("%s/%d", address(), random.IntN(33))
		list.Add(network)
		models = append(models, netip.MustParsePrefix(network))
		var want []int
		text := address()
		for number, model := range models {
			if model.Contains(netip.MustParseAddr(text)) {
				want = append(want, number)
			}
		}
		require.Equal(t, want, allOf(list, text), text)
	}
}

func TestAPatternThatWouldTakeTooLongFails(t *testing.T) {
	list, frame := &patterns{}, &functions.Frame{}
	list.Add("*" + strings.Repeat("a?", 1<<13) + "b*")
	require.False(t, list.Any(frame, strings.Repeat("a", 1<<20), func(int) bool { return true }))
	require.ErrorContains(t, frame.Err, "WILDCARD would take more than")
}
