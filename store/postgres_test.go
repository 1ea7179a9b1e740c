//go:build unix

package store

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/gateway/gateway/internal/testkit/pgtest"
)

func TestPostgreSQLAcceptsEveryQuery(t *testing.T) {
	check(t, open(t, pgtest.Fresh(t, Open)).inSession(t.Context(), func(c *pgx.Conn) error {
		for _, q := range moduleQueries(t) {
			if _, err := c.Prepare(t.Context(), "", q.text); err != nil {
				t.Errorf("%s: %v", q.name, err)
			}
		}
		return nil
	}))
}

func TestSQLiteAcceptsEveryQuery(t *testing.T) {
	db := open(t, newPath(t))
	for _, q := range moduleQueries(t) {
		args := make([]any, strings.Count(q.text, "$"))
		if err := db.Write(t.Context(), statement("EXPLAIN "+q.text, args...)); err != nil {
			t.Errorf("%s: %v", q.name, err)
		}
	}
}

type query struct{ name, text string }

var startsAQuery = regexp.MustCompile(`^\s*(SELECT|INSERT|UPDATE|DELETE|WITH)\b`)

// moduleQueries returns each constant that is a statement, from every queries.go in the module.
func moduleQueries(t *testing.T) []query {
	var queries []query
	check(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "queries.go" {
			return err
		}
		found := queriesIn(t, path)
		if len(found) == 0 {
			t.Errorf("%s has no query constants", path)
		}
		queries = append(queries, found...)
		return nil
	}))
	if !slices.ContainsFunc(queries, func(q query) bool { return q.text == insertEvent }) {
		t.Fatal("the search missed this package's own queries")
	}
	return queries
}

func queriesIn(t *testing.T, path string) []query {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, 0)
	check(t, err)
	// Only the constants matter, so the rest of the file need not check out alone.
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	pkg, _ := (&types.Config{Error: func(error) {}}).Check(path, positions, []*ast.File{file}, info)
	// A piece of other queries is checked as part of them.
	pieces := slices.Collect(maps.Values(info.Uses))
	var queries []query
	for _, name := range pkg.Scope().Names() {
		c, ok := pkg.Scope().Lookup(name).(*types.Const)
		switch {
		case !ok || slices.Contains(pieces, types.Object(c)):
		case c.Val().Kind() == constant.Unknown:
			t.Errorf("%s: %s depends on another file, so it cannot be checked", path, name)
		case c.Val().Kind() == constant.String && startsAQuery.MatchString(constant.StringVal(c.Val())):
			queries = append(queries, query{name: path + ":" + name, text: constant.StringVal(c.Val())})
		}
	}
	return queries
}
