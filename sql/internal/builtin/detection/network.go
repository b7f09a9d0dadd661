package detection

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

func cidrMatch(c *scalar.Call) *scalar.Node {
	constants, varying := split(c.Args[1:])
	fixed := make([]netip.Prefix, len(constants))
	for i, text := range constants {
		if fixed[i] = parseNetwork(text); !fixed[i].IsValid() {
			scalar.Refuse(scalar.CodeWrongArguments, "'%.64s' is no network; write one like '10.0.0.0/8', '2001:db8::/32' or '192.0.2.1'", text)
		}
	}
	fixed = outermost(fixed)
	return anyText(c.Args[0], func(f *functions.Frame, text string) bool {
		address := parseAddress(text)
		return address.IsValid() && (isInAny(address, fixed) ||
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

// outermost sorts networks, and leaves out those inside another.
func outermost(networks []netip.Prefix) (kept []netip.Prefix) {
	slices.SortFunc(networks, netip.Prefix.Compare)
	for _, network := range networks {
		if len(kept) == 0 || !kept[len(kept)-1].Contains(network.Addr()) {
			kept = append(kept, network)
		}
	}
	return kept
}

func isInAny(address netip.Addr, sorted []netip.Prefix) bool {
	after, isStart := slices.BinarySearchFunc(sorted, address, func(network netip.Prefix, a netip.Addr) int { return network.Addr().Compare(a) })
	return isStart || after > 0 && sorted[after-1].Contains(address)
}
