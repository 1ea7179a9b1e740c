//go:build unix

package store

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gateway/gateway/internal/need"
)

func TestPostgreSQLAcceptsTheSchemaAndEveryQuery(t *testing.T) {
	psql := startPostgres(t)
	files, err := fs.Glob(migrations, "migrations/*.sql")
	check(t, err)
	for _, name := range files {
		text, err := migrations.ReadFile(name)
		check(t, err)
		if problems := psql(string(text)); problems != "" {
			t.Fatalf("%s: %s", name, problems)
		}
	}
	var script strings.Builder
	for i, q := range moduleQueries(t) {
		fmt.Fprintf(&script, "PREPARE q%d AS %s;\n\\if :ERROR\n\\warn in %s\n\\endif\n", i, q.text, q.name)
	}
	if problems := psql(script.String()); problems != "" {
		t.Error(problems)
	}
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

// startPostgres starts a private cluster on a Unix socket. It returns a function
// that runs a script there and returns what went wrong.
func startPostgres(t *testing.T) func(script string) string {
	debian, err := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	check(t, err)
	initdb, err := filepath.EvalSymlinks(need.Program(t, append([]string{"initdb"}, debian...)...))
	check(t, err)
	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // a socket's path must be short, and another user must reach it
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	as := unprivileged(t, dir)
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(need.Program(t, filepath.Join(filepath.Dir(initdb), program), program), args...)
		cmd.Dir, cmd.Env = dir, []string{"LC_ALL=C", "HOME=" + dir}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: as}
		return cmd
	}
	if out, err := command("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}

	server := command("postgres", "-D", "data", "-k", dir, "-c", "listen_addresses=", "-F")
	log, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT)
		_ = server.Wait()
	})
	var said strings.Builder
	for lines := bufio.NewScanner(log); !strings.Contains(said.String(), "ready to accept connections"); {
		if !lines.Scan() {
			t.Fatalf("postgres did not start:\n%s", &said)
		}
		fmt.Fprintln(&said, lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	return func(script string) string {
		psql := command("psql", "-X", "-q", "-h", dir, "-U", "test", "-d", "postgres")
		psql.Stdin = strings.NewReader(script)
		out, err := psql.CombinedOutput()
		if err != nil {
			t.Fatalf("psql: %v\n%s", err, out)
		}
		return string(out)
	}
}

// unprivileged gives dir to a user whom PostgreSQL will run as, if this one is root.
func unprivileged(t *testing.T, dir string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		need.Missing(t, "PostgreSQL does not run as root, and "+err.Error())
	}
	uid, err := strconv.Atoi(nobody.Uid)
	check(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	check(t, err)
	check(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
