package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/devtools/harness"
)

// Each line of the snapshot lists the JSON keys of one released struct. Scripts and
// stored data depend on them, so a struct may gain keys but never lose one.
func TestReleasedJSONKeysStillExist(t *testing.T) {
	t.Parallel()
	snapshot, err := os.ReadFile("testdata/json_keys.txt")
	harness.AssertNoError(t, err)
	keySets := collectJSONKeySets(t)
	for line := range strings.Lines(string(snapshot)) {
		expectedKeys := strings.Fields(line)
		hasExpectedKeys := func(keys map[string]bool) bool {
			return !slices.ContainsFunc(expectedKeys, func(key string) bool { return !keys[key] })
		}
		if !slices.ContainsFunc(keySets, hasExpectedKeys) {
			t.Errorf("no struct has the JSON keys %q", expectedKeys)
		}
	}
}

// collectJSONKeySets returns the keys of each struct in the product that has a json tag.
func collectJSONKeySets(t *testing.T) (keySets []map[string]bool) {
	t.Helper()
	visitNode := func(node ast.Node) bool {
		if structType, ok := node.(*ast.StructType); ok {
			if keys := getJSONKeys(structType); keys != nil {
				keySets = append(keySets, keys)
			}
		}
		return true
	}
	err := filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", "devtools", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"), strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, visitNode)
		}
		return err
	})
	harness.AssertNoError(t, err)
	return keySets
}

// getJSONKeys returns the keys of the named fields of structType, or nil if none has a json tag.
func getJSONKeys(structType *ast.StructType) map[string]bool {
	keys := map[string]bool{}
	hasJSONTag := false
	for _, field := range structType.Fields.List {
		var tag string
		if field.Tag != nil {
			tag = reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json")
		}
		hasJSONTag = hasJSONTag || tag != ""
		key, _, _ := strings.Cut(tag, ",")
		for _, name := range field.Names {
			switch {
			case !name.IsExported(), key == "-", strings.HasSuffix(tag, ",embed"):
			case key == "":
				keys[name.Name] = true
			default:
				keys[key] = true
			}
		}
	}
	if !hasJSONTag {
		return nil
	}
	return keys
}
