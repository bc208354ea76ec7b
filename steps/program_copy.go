package steps

import (
	"context"
	"os"
	"slices"

	"mcp-connect/internal/agents/command"
)

// A ProgramCopy is the journaled plan for copying this program to a permanent path. The zero
// value means that no copy is needed.
//
// All installs share the copy. Until one of them succeeds, each holds a reference to it, and the
// rollback that releases the last reference removes the file.
type ProgramCopy struct {
	Path        string `json:"path"`
	SourcePath  string `json:"source_path"`
	ReferenceID string `json:"reference_id"` // unique to the run
}

// updateReferences calls update with the IDs of the runs that reference the copy, under its lock.
func (i *Install) updateReferences(ctx context.Context, update func(ProgramCopy, []string) error) error {
	program := i.Data.Program
	if program.Path == "" {
		return nil
	}
	unlock, err := i.LockPath(ctx, program.Path)
	if err != nil {
		return err
	}
	defer unlock()
	referenceIDs, _, err := i.ProgramReferences.GetValue(ctx, program.Path)
	if err != nil {
		return err
	}
	return update(program, referenceIDs)
}

// copyProgram creates or updates the copy, and references it unless it is permanent.
func (i *Install) copyProgram(ctx context.Context) error {
	return i.updateReferences(ctx, func(program ProgramCopy, referenceIDs []string) error {
		_, statErr := os.Lstat(program.Path)
		isPermanent := statErr == nil && len(referenceIDs) == 0
		if !isPermanent && !slices.Contains(referenceIDs, program.ReferenceID) {
			err := i.ProgramReferences.SetValue(ctx, program.Path, append(referenceIDs, program.ReferenceID))
			if err != nil {
				return err
			}
		}
		return command.Program{Path: program.Path, SourcePath: program.SourcePath}.EnsureCopy()
	})
}

// retainProgram makes the copy permanent.
func (i *Install) retainProgram(ctx context.Context) error {
	return i.updateReferences(ctx, func(program ProgramCopy, referenceIDs []string) error {
		if len(referenceIDs) == 0 {
			return nil
		}
		return i.ProgramReferences.DeleteValue(ctx, program.Path)
	})
}

// ReleaseProgram releases the run's reference to the copy, and removes the copy if it was the last.
func (i *Install) ReleaseProgram(ctx context.Context) error {
	return i.updateReferences(ctx, func(program ProgramCopy, referenceIDs []string) error {
		index := slices.Index(referenceIDs, program.ReferenceID)
		switch {
		case index < 0:
			return nil
		case len(referenceIDs) > 1:
			return i.ProgramReferences.SetValue(ctx, program.Path, slices.Delete(referenceIDs, index, index+1))
		}
		if err := command.RemoveCopy(program.Path); err != nil {
			return newFileWriteError(program.Path, err)
		}
		return i.ProgramReferences.DeleteValue(ctx, program.Path)
	})
}
