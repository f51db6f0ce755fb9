package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const portsKey = "sandbox.ports"

// ParsePort reads the number of a TCP port.
func ParsePort(s string) (int, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port; give a whole number from 1 to 65535", s)
	}
	return int(port), nil
}

// MergePorts gives the ports of both lists, sorted and without duplicates.
func MergePorts(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// PortNames gives each port as text.
func PortNames(ports []int) []string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = strconv.Itoa(port)
	}
	return names
}

func parsePorts(values []string) ([]int, error) {
	ports := make([]int, len(values))
	for i, value := range values {
		var err error
		if ports[i], err = ParsePort(value); err != nil {
			return nil, err
		}
	}
	return ports, nil
}

func tomlPorts(ports []int) string {
	if len(ports) == 0 {
		return ""
	}
	return "[" + strings.Join(PortNames(ports), ", ") + "]"
}
