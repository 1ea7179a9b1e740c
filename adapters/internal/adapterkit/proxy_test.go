package adapterkit

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// setProxies replaces the machine's proxy settings with NAME=VALUE pairs.
func setProxies(t *testing.T, settings string) {
	t.Helper()
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func TestWhichProxyIsChosen(t *testing.T) {
	const direct = "<nil>"
	for _, c := range []struct{ settings, address, want string }{
		{"", "https://chat.example", direct},
		{"ALL_PROXY=socks5h://p:1", "https://chat.example", "socks5h://p:1"},
		{"all_proxy=socks://p:1/", "http://chat.example", "socks5://p:1/"},
		{"ALL_PROXY=socks5h://p:1 HTTPS_PROXY=q:2", "https://chat.example", "http://q:2"},
		{"HTTP_PROXY=q:2", "https://chat.example", direct},
		{"ALL_PROXY=socks5h://p:1 NO_PROXY=chat.example", "https://files.chat.example", direct},
		{"ALL_PROXY=socks5h://p:1 NO_PROXY=other.example", "https://chat.example", "socks5h://p:1"},
		{"ALL_PROXY=socks5h://p:1", "http://127.0.0.1:8081", direct},
	} {
		setProxies(t, c.settings)
		got, err := proxyFromEnvironment()(httptest.NewRequest(http.MethodGet, c.address, nil))
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s, for %s: got %v, %v", c.settings, c.address, got, err)
		}
	}
	setProxies(t, "ALL_PROXY=socks4://p:1")
	_, err := proxyFromEnvironment()(httptest.NewRequest(http.MethodGet, "https://chat.example", nil))
	if !errors.Is(err, errProxyScheme) {
		t.Errorf("a SOCKS4 proxy gave %v", err)
	}
}

// startSOCKS runs a SOCKS5 proxy that leads every connection to target, and reports the names that it was given.
func startSOCKS(t *testing.T, target string) (address string, names <-chan string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	asked := make(chan string, 10)
	serve := func(client net.Conn) {
		defer client.Close()
		read := func(n byte) []byte {
			data := make([]byte, n)
			_, _ = io.ReadFull(client, data)
			return data
		}
		read(read(2)[1]) // the ways to sign in
		_, _ = client.Write([]byte{5, 0})
		asked <- string(read(read(5)[4]))
		read(2) // the port
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		_, _ = client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(client)
		}
	}()
	return listener.Addr().String(), asked
}

func TestCallsAndSocketsGoThroughASOCKSProxy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/file" {
			_, _ = io.WriteString(w, "data")
			return
		}
		conn, err := websocket.Accept(w, r, nil)
		if err == nil {
			_ = conn.Write(r.Context(), websocket.MessageText, []byte("hello"))
			_ = conn.CloseNow()
		}
	}))
	defer server.Close()
	proxy, names := startSOCKS(t, server.Listener.Addr().String())
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	for _, variable := range []string{"ALL_PROXY", "HTTP_PROXY"} {
		setProxies(t, variable+"=socks5h://"+proxy)
		transport := NewTransport("Chat")
		resp, err := NewClient(transport).Get("http://api.localhost:" + port + "/file")
		if err != nil {
			t.Fatal(err)
		}
		data, err := ReadFile("Chat", resp, 10)
		transport.CloseIdleConnections()
		if string(data) != "data" {
			t.Fatalf("%s: downloaded %q, %v", variable, data, err)
		}
		conn, err := DialSocket(t.Context(), "ws://socket.localhost:"+port, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, data, err = conn.Read(t.Context())
		_ = conn.CloseNow()
		if string(data) != "hello" {
			t.Fatalf("%s: read %q, %v", variable, data, err)
		}
		if len(names) != 2 || <-names != "api.localhost" || <-names != "socket.localhost" {
			t.Fatalf("%s: the proxy was not given both names", variable)
		}
	}
}
