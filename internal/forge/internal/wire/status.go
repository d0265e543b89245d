package wire

import (
	"strings"

	"crosscheck/internal/forge"
)

// statuses maps gates to commit statuses. A status has fewer states, so a mark in its description tells
// those apart that share one. The marks are stored on the forge: they cannot change.
var statuses = []struct {
	gate        forge.GateState
	state, mark string
}{
	{forge.GateWaiting, "pending", "⏸ "},
	{forge.GateRunning, "pending", ""},
	{forge.GateAdvisory, "success", "ⓘ "},
	{forge.GatePassed, "success", ""},
	{forge.GateFailed, "failure", ""},
	{forge.GateUndetermined, "error", ""},
}

// Status is the state and description of the commit status that stands for a gate.
func Status(gate forge.Gate) (state, description string) {
	for _, status := range statuses {
		if status.gate == gate.State {
			return status.state, status.mark + gate.Title
		}
	}
	return "error", gate.Title
}

// StatusGate is the reverse of Status.
func StatusGate(state, description string) forge.Gate {
	for _, status := range statuses {
		if title, marked := strings.CutPrefix(description, status.mark); marked && status.state == state {
			return forge.Gate{State: status.gate, Title: title}
		}
	}
	return forge.Gate{}
}
