package flows

import (
	"slices"
	"strings"
	"testing"

	"mcp-connect/journal"
	"mcp-connect/steps"
)

func TestBuiltInMachinesAreWellFormed(t *testing.T) {
	t.Parallel()
	for _, name := range ListNames() {
		t.Run(name, FindFlow(name).(interface{ testShape(*testing.T) }).testShape)
	}
}

// testShape is a method so that it reaches a machine of any job.
func (m *Machine[J]) testShape(t *testing.T) {
	if m.Version < 1 || m.States[0].Do == nil {
		t.Error("a machine needs a version, and a first state with a step")
	}
	for _, other := range m.Supersedes {
		if FindFlow(other) == nil || other == m.Name {
			t.Errorf("it supersedes %q, which is not another flow", other)
		}
	}
	names := []string{failedState, abandonedState}
	for _, s := range m.States {
		if slices.Contains(names, s.Name) {
			t.Errorf("%s is defined twice", s.Name)
		}
		names = append(names, s.Name)
		m.testState(t, s)
		if !slices.Contains(m.listReachableStates(m.States[0].Name), s.Name) {
			t.Errorf("%s cannot be reached", s.Name)
		}
		if !strings.Contains(m.RenderGraph(), s.Name) {
			t.Errorf("%s is not in the graph", s.Name)
		}
	}
}

func (m *Machine[J]) testState(t *testing.T, s State[J]) {
	if s.Do == nil {
		isTerminal := s.End == journal.Done || s.End == journal.Failed
		if !isTerminal || s.On != nil || s.Undo != nil || s.GetResumeTime != nil {
			t.Errorf("%s has no step, so it must be terminal, with no other field", s.Name)
		}
		return
	}
	if s.End != "" {
		t.Errorf("%s has both a step and an end", s.Name)
	}
	for event, to := range s.On {
		switch next, ok := m.findState(to); {
		case !ok:
			t.Errorf("%s leads from %s to %q, which is not a state", event, s.Name, to)
		case event == "", event == failEvent, event == abandonEvent:
			t.Errorf("%s uses the runner's event %q", s.Name, event)
		case event == steps.RetryLater && next.GetResumeTime == nil:
			t.Errorf("%s would busy-loop, since %s cannot park", s.Name, to)
		}
	}
	if !slices.ContainsFunc(m.listReachableStates(s.Name), func(name string) bool {
		end, _ := m.findState(name)
		return end.End == journal.Done
	}) {
		t.Errorf("no run can succeed from %s", s.Name)
	}
}

func (m *Machine[J]) listReachableStates(from string) []string {
	reached := []string{from}
	for i := 0; i < len(reached); i++ {
		s, _ := m.findState(reached[i])
		for _, to := range s.On {
			if !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	return reached
}
