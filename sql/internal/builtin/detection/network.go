package detection

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/gaissmai/bart"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

func cidrMatch(c *scalar.Call) *scalar.Node {
	constants, varying := split(c.Args[1:])
	var fixed bart.Lite
	for _, text := range constants {
		network := parseNetwork(text)
		if !network.IsValid() {
			scalar.Refuse(scalar.CodeWrongArguments, "'%.64s' is no network; write one like '10.0.0.0/8', '2001:db8::/32' or '192.0.2.1'", text)
		}
		fixed.Insert(network)
	}
	return anyText(c.Args[0], func(f *functions.Frame, text string) bool {
		address := parseAddress(text)
		return address.IsValid() && (fixed.Contains(address) ||
			slices.ContainsFunc(varying, func(network functions.Expr) bool { return parseNetwork(network(f).Text).Contains(address) }))
	})
}

// parseAddress takes an IPv4 address that is written as IPv6 for what it is. Other text gives the invalid address.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	return address.Unmap().WithZone("")
}

func parseNetwork(text string) netip.Prefix {
	const mappedBits = 96
	if !strings.Contains(text, "/") {
		address := parseAddress(text)
		return netip.PrefixFrom(address, address.BitLen())
	}
	network, _ := netip.ParsePrefix(text)
	if network.Addr().Is4In6() && network.Bits() >= mappedBits {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedBits)
	}
	return network.Masked()
}

// networks implements List. Text that is no network holds no address.
type networks struct {
	numbers bart.Table[[]int]
	count   int
}

func (n *networks) Add(item string) {
	if network := parseNetwork(item); network.IsValid() {
		numbers, _ := n.numbers.Get(network)
		n.numbers.Insert(network, append(numbers, n.count))
	}
	n.count++
}

func (n *networks) Any(_ *functions.Frame, text string, accept func(number int) bool) bool {
	address := parseAddress(text)
	if !address.IsValid() {
		return false
	}
	narrowest, found := n.numbers.Lookup(address)
	if !found || slices.ContainsFunc(narrowest, accept) {
		return found
	}
	isWider := false
	for _, numbers := range n.numbers.Supernets(netip.PrefixFrom(address, address.BitLen())) {
		if isWider && slices.ContainsFunc(numbers, accept) {
			return true
		}
		isWider = true
	}
	return false
}
