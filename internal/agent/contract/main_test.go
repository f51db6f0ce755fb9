//go:build linux

// Package contract_test holds every backend to what agent.Backend promises,
// with the real programs on a scripted model.
package contract_test

import (
	"testing"

	"belay/internal/agent/agenttest"
)

func TestMain(m *testing.M) { agenttest.Main(m) }
