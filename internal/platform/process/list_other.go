//go:build !linux && !darwin && !windows

package process

import (
	"context"
	"errors"
)

func readProcessTable(context.Context) ([]Process, error) { return nil, errors.ErrUnsupported }
