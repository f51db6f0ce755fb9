package codexexec

import (
	"testing"

	"belay/internal/agent/agenttest"
)

func TestMain(m *testing.M) { agenttest.Main(m) }
