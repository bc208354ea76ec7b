// Package flows runs each multi-step operation as a state machine whose transitions
// are committed to the journal, so that a killed operation is resumed or refused.
//
// A [Machine] lists states. Entering a state commits the intent to run its step. The
// event that the step returns selects the next state, and that transition is both the
// outcome of this step and the intent of the next. If a step fails, the entered states
// are rolled back in reverse order.
//
// A run holds the locks of its subject while it acts. An unfinished run that is not
// parked and whose lock is free was therefore interrupted. Running the same request
// again resumes it; another request on that subject first completes it or rolls it back.
//
// To add a flow, write its steps in package steps and its machine in a file here.
//
// # Compatibility
//
// These names are stable: [Machine] (Name, Version, States and Run), [State] (Name, Do,
// Undo, On and End), [Edges], [Subject] (Name) and [Job] (Record). Every other exported
// name, including the built-in machines, exists for mcp-connect itself and may change
// in any release.
package flows
