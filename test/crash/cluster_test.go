//go:build unix

package crash

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
)

// cluster is the gateway's processes, behind one address as behind a load balancer.
type cluster struct {
	t           *testing.T
	binary, dir string
	// shell has none of the tester's own settings, and server adds the deployment's.
	shell, server []string
	// database is nil for SQLite.
	database *pgtest.Server
	replicas []*replica

	door *httptest.Server
	turn atomic.Uint64
	// toDrop is how many of the next replies to writes the door drops.
	toDrop atomic.Int64
}

type replica struct {
	home    string
	process *bintest.Process
	// address is nil while it is down, since its port may then be anyone's.
	address atomic.Pointer[url.URL]
}

func newCluster(t *testing.T, binary string, database *pgtest.Server, platforms []string, fired *tally) *cluster {
	c := &cluster{t: t, binary: binary, dir: t.TempDir(), database: database}
	c.shell = bintest.Environ()
	c.server = slices.Concat(c.shell, platforms, []string{"GATEWAY_LISTEN=0", "GATEWAY_DELIVERY_PACE=false", "GATEWAY_RUNS_SILENCE=3s"})
	size := 1
	if database != nil {
		size, c.server = 3, append(c.server, "GATEWAY_DATABASE_URL="+database.Database(t))
	}
	for i := range size {
		r := &replica{home: filepath.Join(c.dir, fmt.Sprint("replica", i))}
		c.replicas = append(c.replicas, r)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("the end of the log of replica %d:\n%s", i, tail(r.home+".log"))
			}
		})
		c.start(r)
	}
	c.openDoor(fired)
	return c
}

func (c *cluster) openDoor(fired *tally) {
	transport := &http.Transport{MaxIdleConnsPerHost: 32}
	c.door = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := c.nextAddress()
		if target == nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy := httputil.ReverseProxy{
			Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
			Rewrite:      func(p *httputil.ProxyRequest) { p.SetURL(target) },
			ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
			ModifyResponse: func(*http.Response) error {
				if n := c.toDrop.Load(); r.Method == http.MethodGet || n == 0 || !c.toDrop.CompareAndSwap(n, n-1) {
					return nil
				}
				fired.add(replyLost)
				return errors.New("dropped")
			},
		}
		proxy.ServeHTTP(w, r)
	}))
	c.t.Cleanup(func() {
		c.door.CloseClientConnections()
		c.door.Close()
		transport.CloseIdleConnections()
	})
}

// nextAddress takes the replicas in turn, so that an agent asks on one and waits on another.
func (c *cluster) nextAddress() *url.URL {
	for range c.replicas {
		if address := c.replicas[c.turn.Add(1)%uint64(len(c.replicas))].address.Load(); address != nil {
			return address
		}
	}
	return nil
}

func (c *cluster) ready() bool {
	response, err := c.door.Client().Get(c.door.URL + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

var listening = regexp.MustCompile(`listening on (http://[\d.:]+),`)

func (c *cluster) start(r *replica) {
	before, _ := os.ReadFile(r.home + ".log")
	r.process = c.spawn(c.server, r.home, "serve")
	for end := time.Now().Add(*patience); r.process.Running() && time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		printed, _ := os.ReadFile(r.home + ".log")
		if match := listening.FindSubmatch(printed[len(before):]); match != nil {
			address, _ := url.Parse(string(match[1]))
			r.address.Store(address)
			return
		}
	}
	c.t.Errorf("a gateway did not start:\n%s", tail(r.home+".log"))
}

func (c *cluster) kill(r *replica) {
	r.address.Store(nil)
	if !r.process.Kill() {
		c.t.Errorf("a gateway ended by itself:\n%s", tail(r.home+".log"))
	}
}

// admin returns what a command prints on a server's machine.
func (c *cluster) admin(args ...string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(c.t.Context(), c.binary, args...)
	cmd.Env, cmd.Stderr = append(slices.Clip(c.server), "GATEWAY_HOME="+c.replicas[0].home), &stderr
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// spawn starts the binary, with its output added to a log beside its home.
func (c *cluster) spawn(env []string, home string, args ...string) *bintest.Process {
	p := &bintest.Process{T: c.t, Cmd: exec.Command(c.binary, args...)}
	p.Cmd.Dir, p.Cmd.Env = c.dir, append(slices.Clip(env), "GATEWAY_HOME="+home)
	out, err := os.OpenFile(home+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err == nil {
		defer out.Close()
		p.Cmd.Stdout, p.Cmd.Stderr = out, out
	}
	if err := errors.Join(err, p.Start()); err != nil {
		c.t.Errorf("start %s: %v", p.Cmd, err)
	}
	return p
}

func tail(path string) []byte {
	data, _ := os.ReadFile(path)
	return data[max(0, len(data)-3000):]
}
