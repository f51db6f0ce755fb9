package plan

import (
	"path"
	"slices"
	"strings"
)

// IsTest reports whether a path is a test, or a fixture or snapshot of one.
func IsTest(file string) bool {
	parts := strings.Split(file, "/")
	name := parts[len(parts)-1]
	if slices.ContainsFunc(parts[:len(parts)-1], isTestDir) {
		return true
	}
	lower := strings.ToLower(name)
	switch ext := path.Ext(lower); ext {
	case ".snap", ".golden", ".bats", ".feature", ".t":
		return true
	case ".md", ".rst", ".yml", ".yaml", ".json", ".toml", ".html":
		return false // api-spec.yaml, or test.yml among CI workflows
	case ".java", ".kt", ".scala", ".groovy", ".cs", ".fs", ".vb", ".php", ".swift", ".m", ".hs", ".cpp":
		stem := strings.TrimSuffix(name, path.Ext(name))
		if hasAnySuffix(stem, "Test", "Tests", "TestCase") || ext != ".java" && ext != ".cs" && hasAnySuffix(stem, "Spec", "Suite") ||
			ext == ".java" && strings.HasSuffix(stem, "IT") || len(stem) > 4 && stem[:4] == "Test" && stem[4] >= 'A' && stem[4] <= 'Z' {
			return true
		}
	}
	stem := strings.TrimSuffix(lower, path.Ext(lower))
	return stem == "test" || stem == "tests" || stem == "conftest" ||
		strings.HasPrefix(stem, "test_") || strings.HasPrefix(stem, "test-") ||
		hasAnySuffix(stem, "_test", "_tests", "-test", ".test", ".tests", ".test-d", "_spec", ".spec", "-spec", "_unittest", ".cy", ".e2e", ".tftest")
}

func isTestDir(name string) bool {
	switch lower := strings.ToLower(name); lower {
	case "test", "tests", "spec", "e2e", "cypress", "testdata", "test-data", "test_data", "fixtures", "testfixtures",
		"__tests__", "__test__", "__mocks__", "__snapshots__", "__fixtures__":
		return true
	default:
		return hasAnySuffix(lower, ".test", "_test", "_tests", "-tests", ".tests") || hasAnySuffix(name, "Test", "Tests")
	}
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
